// Which release, and which part of it, a request means.
import { Failure } from '../../../../resources/failure.ts';
import { didYouMean } from '../../../../resources/parse/suggest.ts';
import { instanceKey, instances, splitInstanceKey } from '../../../../resources/records/instance.ts';
import { type Release, releases } from '../../../../resources/records/release.ts';
import { requireIdentity } from '../../keys/identity.ts';
import type { Served } from '../context.ts';

/** An assignment's releases, or only the one on `node`. There is at least one. */
export function releasesOf({ folder, state }: Served, assignment: string, node?: string): Release[] {
  requireIdentity(folder);
  // Reading the logs of an assignment on a thousand nodes asks this a thousand times.
  const named = node === undefined ? undefined : instanceKey(assignment, node);
  const all = named && state.get(instances, named) ? [named] : state.keys(instances);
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

export function releaseOf(mesh: Served, assignment: string, node?: string): Release {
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
