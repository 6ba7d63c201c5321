import { readlinkSync } from 'node:fs';
import { addressOf, namesIn, rowsOf, textOrNone } from './proc.ts';

export interface Socket {
  port: number;
  protocol: 'tcp' | 'udp';
  address: string;
  inode: string;
}

const LISTEN = '0A';
const UNCONNECTED = '07';

/** TCP listeners, and UDP sockets outside the range that clients' sockets come from. */
export function listeningSockets(read = textOrNone): Socket[] {
  const [low = 32768, high = 60999] = read('/proc/sys/net/ipv4/ip_local_port_range').match(/\d+/g)?.map(Number) ?? [];
  return (['tcp', 'tcp6', 'udp', 'udp6'] as const).flatMap((table) =>
    rowsOf(read(`/proc/net/${table}`)).flatMap(([, local = '', , state, , , , , , inode = '']) => {
      const protocol = table.startsWith('tcp') ? 'tcp' : 'udp';
      const [address = '', hexPort = ''] = local.split(':');
      const port = parseInt(hexPort, 16);
      const listens = protocol === 'tcp' ? state === LISTEN : state === UNCONNECTED && (port < low || port > high);
      return listens ? [{ port, protocol, address: addressOf(address), inode }] : [];
    }),
  );
}

/** Which process holds each socket. It reads every descriptor of the machine, so ask only about new ones. */
export function holdersOf(inodes: string[]): Map<string, { pid: number; process: string }> {
  const wanted = new Map(inodes.map((inode) => [`socket:[${inode}]`, inode]));
  const holders = new Map<string, { pid: number; process: string }>();
  // The newest first, since init holds a copy of each socket that it activates.
  const pids = namesIn('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .sort((a, b) => b - a);
  for (const pid of pids) {
    if (holders.size === wanted.size) break;
    for (const descriptor of namesIn(`/proc/${pid}/fd`)) {
      const inode = wanted.get(targetOf(`/proc/${pid}/fd/${descriptor}`));
      if (inode && !holders.has(inode)) holders.set(inode, { pid, process: textOrNone(`/proc/${pid}/comm`).trim() });
    }
  }
  return holders;
}

function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return '';
  }
}
