import type { Backend } from '../../resources/records/backend.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { shapesOf } from './container-set.ts';

const LIMIT = 15_000;
/** For the action to reach its host, and its report to come back. */
export const DRAIN_MARGIN = 5_000;

/** $1 matches the far end of a connection; states 1, 2 and 8 are established, connecting and half closed. */
const WAIT = `n=0
while sleep 0.2 && [ $((n += 200)) -lt "$2" ]; do
  grep -Eq "^ *[0-9]+: [0-9A-F:]+ ($1) 0[128] " /proc/net/tcp || break
done`;

/** How long requests that are under way get to finish. */
export function drainLimit({ good }: Backend): number {
  return Math.max(LIMIT, ...shapesOf(good).map(({ stopGracePeriod = 0 }) => stopGracePeriod));
}

/** Succeeds once the machine has no connection left to the old containers, or at the limit. */
export function drainAction(key: string, backend: Backend): ActionShape | undefined {
  if (!backend.drain) return undefined;
  const limit = drainLimit(backend);
  return {
    id: shapeId.action(`drain/${key}`),
    type: 'action',
    command: ['sh', '-c', WAIT, 'drain', backend.drain.dials.flatMap(kernelForms).join('|'), String(limit)],
    timeout: 2 * limit,
    when: { once: true, key: String(backend.drain.until) },
  };
}

/** The kernel prints an address in the machine's byte order. */
function kernelForms(dial: string): string[] {
  const [address = '', port] = dial.split(':');
  const hex = (value: string | undefined, width: number) =>
    Number(value).toString(16).toUpperCase().padStart(width, '0');
  const bytes = address.split('.').map((byte) => hex(byte, 2));
  return [[...bytes].reverse(), bytes].map((order) => `${order.join('')}:${hex(port, 4)}`);
}
