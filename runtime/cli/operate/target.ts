import { Failure } from '../../../resources/failure.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { type Release, releases } from '../../../resources/records/release.ts';
import type { Where } from '../command.ts';
import { type Identity, requireIdentity } from '../../plane/keys/identity.ts';
import { openState } from '../../plane/state/open.ts';
import type { State } from '../../plane/state/state.ts';
import { locate } from '../../plane/store/locate.ts';

export interface Mesh {
  store: string;
  /** The state's. */
  folder: string;
  state: State;
  identity: Identity;
}

export interface OnNode extends Where {
  node?: string;
}

export function openMesh(where: Where): Mesh {
  const { store, state: folder } = locate(where);
  return { store, folder, identity: requireIdentity(folder), state: openState(folder) };
}

/** Reads `NAME`, `NAME/PART` and `NAME PART`, each also after `assignment/`. */
export function splitTarget(word: string, next?: string): { name: string; part?: string } {
  const [name = '', ...rest] = word.replace(/^assignments?\/(?=.)/i, '').split('/');
  if (rest.length > 0 && next !== undefined)
    throw new Failure(`"${next}" is one word too many.`, `Write ${word}, or ${name} ${next}.`);
  return { name, part: rest.length > 0 ? rest.join('/') : next };
}

/** An assignment's releases, or only the one on `node`. There is at least one. */
export function releasesOf({ state }: Mesh, assignment: string, node?: string): Release[] {
  const all = state.keys(instances);
  const keys = all.filter((key) => splitInstanceKey(key).assignment === assignment).sort();
  if (keys.length === 0) {
    const known = [...new Set(all.map((key) => splitInstanceKey(key).assignment))];
    throw new Failure(
      `No assignment named ${assignment} is on any node.`,
      didYouMean(assignment, known, '`mesh get assignments` lists them.'),
      1,
    );
  }
  const chosen = keys.filter((key) => node === undefined || splitInstanceKey(key).node === node);
  if (chosen.length === 0)
    throw new Failure(`${assignment} is not on ${node}.`, `It is on ${nodesOf(keys.map(splitInstanceKey))}.`, 1);
  const found = chosen.flatMap((key) => state.get(releases, key)?.value ?? []);
  if (found.length > 0) return found;
  throw new Failure(
    `${assignment} has not been released yet.`,
    `\`mesh describe assignment ${assignment}\` says why.`,
    1,
  );
}

export function releaseOf(mesh: Mesh, assignment: string, node?: string): Release {
  const found = releasesOf(mesh, assignment, node);
  if (found.length > 1)
    throw new Failure(`${assignment} is on several nodes: ${nodesOf(found)}.`, 'Choose one with --node.');
  return found[0]!;
}

/** The one that was named, or the only one that there is. */
export function partOf({ assignment }: Release, what: string, known: string[], part: string | undefined): string {
  if (part === undefined ? known.length === 1 : known.includes(part)) return part ?? known[0]!;
  if (known.length === 0)
    throw new Failure(
      `${assignment} has no ${what}.`,
      `\`mesh describe assignment ${assignment}\` lists what it has.`,
      1,
    );
  if (part !== undefined) throw new Failure(`${assignment} has no ${what} "${part}".`, didYouMean(part, known), 1);
  throw new Failure(
    `${assignment} has more than one ${what}: ${known.join(', ')}.`,
    `Name one, as in ${assignment}/${known[0]}.`,
  );
}

function nodesOf(all: { node: string }[]): string {
  const names = all.map(({ node }) => node);
  return names.length > 8 ? `${names.slice(0, 8).join(', ')} and ${names.length - 8} more` : names.join(', ');
}
