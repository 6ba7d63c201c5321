import { notReady } from '../../resources/conditions.ts';
import { heldCondition, unlessConfirmed } from '../../resources/holds.ts';
import type { ModuleSpec } from '../../resources/kinds/index.ts';
import { hostPaths } from '../../resources/paths.ts';
import { type Admission, type Instance, instanceKey, instances } from '../../resources/records/instance.ts';
import type { Resource } from '../../resources/records/resource.ts';
import { defineIndex, type View } from '../../resources/stage.ts';
import type { Candidate } from './fitness.ts';
import { WINDOW } from './tally.ts';
import type { Objection } from './verdict.ts';
import { dataNames } from './wish.ts';

type Keeper = Pick<Admission, 'id' | 'moduleName' | 'inline' | 'module' | 'data'>;

const arrivals = defineIndex(instances, ({ arriving }) => arriving?.tags ?? []);
const departures = defineIndex(instances, ({ node, admitted, unwanted, leaving }) =>
  admitted && unwanted && !leaving ? kinship(node, admitted) : [],
);

/** What an instance with data shares with itself moved to another node, and with itself renamed. */
export function kinship(node: string, keeper: Keeper): string[] {
  if (belongings(keeper).length === 0) return [];
  const renamed = renamedTag(node, keeper.inline ? keeper.module.spec : keeper.moduleName);
  // What a provider keeps for it follows its id to any node.
  return dataPaths(keeper).length > 0 ? [`moved ${keeper.id}`, renamed] : [renamed];
}

/** Of an assignment that is refused: a rename with a slip in it is still a rename. */
export function kinshipAsWritten(node: string, { spec }: Resource<'Assignment'>): string[] {
  return [renamedTag(node, spec.module)];
}

/** Keeps an instance running while the node that it is to move to refuses it, or has yet to be asked. */
export function refusedSuccessor(view: View, { assignment, node }: Instance, movedTo: string): Objection | undefined {
  const key = instanceKey(assignment, movedTo);
  if ((view.document(instances, key)?.state ?? 'refused') !== 'refused') return undefined;
  const message = `${assignment} keeps running on ${node}, since it is not admitted on ${movedTo}`;
  return {
    verdict: 'waiting',
    condition: notReady('WaitingForMove', message, { waitsFor: { type: instances.name, key } }),
  };
}

/** Of an unwanted instance: why removing it would leave its data behind for a successor that starts with none. */
export function leavesDataBehind(
  view: View,
  { assignment, node, admitted, unwanted }: Instance,
  ids: (name: string) => Keeper | undefined,
): string | undefined {
  if (!admitted || !unwanted) return undefined;
  for (const { value: next } of kinship(node, admitted).flatMap((tag) => view.find(arrivals, tag))) {
    const successor = ids(next.assignment);
    if ((next.arriving?.since ?? 0) < unwanted.since - WINDOW) continue;
    if (!successor) return `${next.assignment} looks like ${assignment} renamed, and is refused as it is written`;
    const lost =
      next.node === node
        ? belongings(admitted).filter((it) => !belongings(successor).includes(it))
        : dataPaths(admitted);
    if (lost.length === 0) continue;
    return next.node === node
      ? `${next.assignment} looks like ${assignment} renamed, and would start without the data in ${lost.join(', ')} on ${node}. \`id: ${admitted.id}\` would keep it`
      : `${assignment} would move from ${node} to ${next.node} and start with no data. Its data stays in ${lost.join(', ')} on ${node}`;
  }
  return undefined;
}

/** Holds an instance that would come to run on other data than it, or the one that it follows, has now. */
export function partsFromData(
  view: View,
  { key, wish, node, standing }: Candidate,
  generation: number,
): Objection | undefined {
  if (!standing) {
    const [before] = kinship(node, wish).flatMap((tag) => view.find(departures, tag));
    const message = `${wish.assignment} on ${node} waits, since it may be taking over from ${before?.key}`;
    return (
      before && {
        verdict: 'held',
        condition: notReady('Held', message, { waitsFor: { type: instances.name, key: before.key } }),
      }
    );
  }
  const [was, will] = [belongings(standing), belongings(wish)];
  const lost = was.filter((path) => !will.includes(path));
  const gained = will.filter((path) => !was.includes(path));
  if (lost.length === 0 || gained.length === 0) return undefined;
  const message = `${wish.assignment} on ${node} would leave its data in ${lost.join(', ')} for ${gained.join(', ')}`;
  const hold = unlessConfirmed(view, ['data', key, generation, lost, gained], message);
  return hold && { verdict: 'held', hold, condition: heldCondition(hold, 'undo the edit') };
}

/** An inline module has no name of its own, so it is known by what it keeps. */
function renamedTag(node: string, module: string | ModuleSpec): string {
  const known =
    typeof module === 'string' ? [module] : ['inline', ...dataNames({ spec: module }), ...Object.keys(module.requires)];
  return `renamed ${node} ${known.join(' ')}`;
}

/** Its data directories, and what providers keep under its id. */
function belongings(keeper: Keeper): string[] {
  const provided = Object.keys(keeper.module.spec.requires).map((provision) => `the ${provision} of ${keeper.id}`);
  return [...dataPaths(keeper), ...provided];
}

function dataPaths({ id, module, data }: Keeper): string[] {
  return dataNames(module).map((name) => data[name]?.hostPath ?? hostPaths.data(id, name));
}
