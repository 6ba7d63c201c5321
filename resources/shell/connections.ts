/** $1 matches the far end of a connection; states 1, 2 and 8 are established, connecting and half closed. */
const WAIT = `n=0
while sleep 0.2 && [ $((n += 200)) -lt "$2" ]; do
  grep -Eq "^ *[0-9]+: [0-9A-F:]+ ($1) 0[128] " /proc/net/tcp || break
done`;

/** Ends once the machine has no connection to any of these `ADDRESS:PORT`, or after `limit` milliseconds. */
export function awaitNoConnections(dials: string[], limit: number): string[] {
  return ['sh', '-c', WAIT, 'drain', dials.flatMap(kernelForms).join('|'), String(limit)];
}

/** The kernel prints an address in the machine's byte order. */
function kernelForms(dial: string): string[] {
  const [address = '', port] = dial.split(':');
  const hex = (value: string | undefined, width: number) =>
    Number(value).toString(16).toUpperCase().padStart(width, '0');
  const bytes = address.split('.').map((byte) => hex(byte, 2));
  return [[...bytes].reverse(), bytes].map((order) => `${order.join('')}:${hex(port, 4)}`);
}
