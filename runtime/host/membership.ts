import { equal } from '../../resources/digest.ts';
import { Failure } from '../../resources/failure.ts';
import { isFirstFamily } from '../../resources/os-families.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { isNewerFormat, readDocument, writeDocument } from '../platform/document.ts';
import { type HostPaths, spareOf } from './paths.ts';

/** Who this node is, and where its control plane is. */
export interface Membership {
  format: 1;
  mesh: string;
  node: string;
  /** Made here. The control plane has only its hash. */
  secret: string;
  pin: string;
  link: string;
  /** The address at which `link` last answered, so that dialling needs no resolver. */
  address?: string;
  /** Where the link was before it moved. */
  formerLink?: string;
  /** The digest of the token that it joined with. */
  token: string;
  /** What the machine was doing when it joined. */
  busy: string[];
  /** Its OS family, if its host knew one when it joined. The first release did not note that. */
  family?: string;
}

/**
 * Why the node is adopted. One that joined before its OS was known has run with no filter or resolver of ours, and an
 * upgrade of its host must not bring them unasked. One under a `root` stays a partial host.
 */
export function busyOf(
  { busy, family }: Pick<Membership, 'busy' | 'family'>,
  os: MachineFacts['os'],
  root = '',
): string[] {
  const becameWhole = !root && family === undefined && os.family !== undefined && !isFirstFamily(os.family);
  return becameWhole ? [...busy, 'it joined as a partial host'] : busy;
}

/** It cannot be derived again, so it is kept twice. */
export function readMembership({ membership: path }: HostPaths): Membership | undefined {
  let damaged = false;
  for (const place of [path, spareOf(path)]) {
    try {
      const found = readDocument<Membership>(place);
      if (found) return found;
    } catch (error) {
      if (isNewerFormat(error)) throw error;
      damaged = true;
    }
  }
  if (!damaged) return undefined;
  const failure = new Failure(
    `${path}, this node's identity, cannot be read, and nor can its spare. What runs here was left running.`,
    'Make a token with `mesh token create NODE --replace`, and join with it here.',
  );
  throw Object.assign(failure, { code: 'DAMAGED' });
}

/** Writes whichever copy differs. */
export async function saveMembership({ membership: path }: HostPaths, membership: Membership): Promise<void> {
  for (const place of [path, spareOf(path)]) if (!holds(place, membership)) await writeDocument(place, membership);
}

export function notJoined({ root }: HostPaths): Failure {
  const how = root ? '`mesh host --root DIR --token TOKEN`' : '`mesh join TOKEN`';
  return new Failure(
    `${root || 'This machine'} has not joined a mesh.`,
    `Run ${how}, with a token from \`mesh token create NODE\`.`,
  );
}

function holds(place: string, membership: Membership): boolean {
  try {
    return equal(readDocument(place), membership);
  } catch {
    return false;
  }
}
