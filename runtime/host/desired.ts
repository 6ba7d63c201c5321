import { type Declaration, DECLARATION_VERSION } from '../../resources/declaration.ts';
import { messageOf } from '../../resources/failure.ts';
import type { Log } from '../platform/log/entry.ts';
import { isNewerFormat, readDocument } from '../platform/document.ts';
import type { Membership } from './membership.ts';
import type { HostPaths } from './paths.ts';

/** `desired.json`: the last declaration that was received. */
export interface Received {
  format: 1;
  declaration: Declaration;
  /** As the link gave it. Without one, the link sends its own again. */
  digest?: string;
  /** The join that it came under. A node that joins again counts serials afresh. */
  token?: string;
}

/** One that is damaged counts as none, which removes nothing. The link then sends it again. */
export function readReceived(paths: HostPaths, log: Log): Received | undefined {
  try {
    const received = readDocument<Received>(paths.desired);
    if (!received || isWellFormed(received.declaration)) return received;
    log.warn('the saved declaration is not whole, and will be fetched again');
  } catch (error) {
    if (isNewerFormat(error)) throw error;
    log.warn('the saved declaration is damaged, and will be fetched again', { cause: messageOf(error) });
  }
  return undefined;
}

/** Why a host keeps what it has in place of this declaration. */
export function whyRefused(next: Declaration, membership: Membership, has: Received | undefined): string | undefined {
  if (next?.version !== DECLARATION_VERSION) {
    return `it is in version ${next?.version}, and this host knows version ${DECLARATION_VERSION}: upgrade the host`;
  }
  if (next.mesh !== membership.mesh)
    return `it is from mesh ${next.mesh}, and this node belongs to mesh ${membership.mesh}`;
  if (next.node !== membership.node) return `it is for node ${next.node}, and this is ${membership.node}`;
  if (!isWellFormed(next)) return 'it is malformed';
  const serial = has?.token === membership.token ? has.declaration.serial : 0;
  if (next.serial >= serial) return undefined;
  const wayOut = `to go back to it, run \`mesh rescue ${next.node}\``;
  return `its serial, ${next.serial}, is older than the ${serial} that this host has: ${wayOut}`;
}

function isWellFormed(declaration: Declaration | undefined): boolean {
  const { serial, shapes, removals, reserved } = declaration ?? {};
  const isId = (id: unknown): boolean => typeof id === 'string' && id.includes(':');
  return (
    typeof serial === 'number' &&
    Array.isArray(reserved) &&
    Array.isArray(shapes) &&
    shapes.every((shape) => isId(shape?.id) && typeof shape.digest === 'string') &&
    Array.isArray(removals) &&
    removals.every((removal) => isId(removal?.id) && typeof removal.token === 'string')
  );
}
