// The holds on a rename or a move that would part an instance from its data.
import { notReady } from '../../resources/sdk/conditions.ts';
import { agesAt, copyOn, sizeAndAge } from '../../resources/copies.ts';
import { heldCondition, holdId, unlessConfirmed } from '../../resources/sdk/holds.ts';
import type { ModuleSpec } from '../../resources/kinds/index.ts';
import { hostPaths } from '../../resources/paths.ts';
import { active, type Admission, type Instance, instanceKey, instances } from '../../resources/records/instance.ts';
import { requested } from '../../resources/records/link.ts';
import type { Entry } from '../../resources/sdk/record.ts';
import { consumersOf, releases } from '../../resources/records/release.ts';
import type { Resource } from '../../resources/records/resource.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import type { Candidate } from './fitness.ts';
import { WINDOW } from './removal-window.ts';
import type { Obstacle } from './verdict.ts';
import { dataNames } from './resolve.ts';

type Keeper = Pick<Admission, 'id' | 'moduleName' | 'inline' | 'module' | 'data'>;
type Follows = NonNullable<NonNullable<Instance['arriving']>['follows']>;

/** Why a removal is held. `changesAt` is when an age in it reads differently. */
export interface Cause {
  message: string;
  changesAt?: number;
}

const arrivals = defineIndex(instances, ({ arriving }) => arriving?.tags ?? []);
const departures = defineIndex(instances, (instance) =>
  instance.unwanted && !instance.leaving ? departureTags(instance) : [],
);

/**
 * What an instance shares with itself moved to another node, and with itself renamed. One that is `alone` may have been
 * renamed and moved at once.
 */
export function matchTags(node: string, keeper: Keeper, alone: boolean): string[] {
  const renamed = (at: string): string => renamedTag(at, keeper.inline ? keeper.module.spec : keeper.moduleName);
  return [movedTag(keeper), ...[node, ...(alone ? ['*'] : [])].map(renamed)];
}

/** The data on an instance's node that its module does not declare: its images' volumes, or what its programs wrote. */
export function undeclaredData(view: View, node: string, admitted: Keeper): string[] {
  const copy = copyOn(view.get(appIdentities, admitted.id), node);
  if (!copy?.seen || copy.left) return [];
  const declared = dataPaths(admitted);
  return copy.paths.length === 0 ? [hostPaths.dataOf(admitted.id)] : copy.paths.filter((it) => !declared.includes(it));
}

function departureTags({ node, admitted, unwanted }: Instance): string[] {
  if (!admitted) return [];
  return unwanted?.keeps || keptData(admitted).length > 0 ? matchTags(node, admitted, true) : [movedTag(admitted)];
}

/** Of an assignment that is refused: a rename with a slip in it is still a rename. */
export function matchTagsAsWritten(node: string, { spec }: Resource<'Assignment'>): string[] {
  return [renamedTag(node, spec.module)];
}

/** The change that a hold on an instance's removal is about. */
export function removalOf(key: string, { unwanted }: Instance): unknown[] {
  return ['remove', key, unwanted?.since];
}

/** Of an unwanted instance: why removing it would leave its data behind for a successor that starts without it. */
export function leavesDataBehind(
  view: View,
  instance: Instance,
  ids: (name: string) => Keeper | undefined,
  now: number,
): Cause | undefined {
  const { assignment, node, admitted, unwanted } = instance;
  if (!admitted || !unwanted) return undefined;
  for (const { value: next } of departureTags(instance).flatMap((tag) => view.find(arrivals, tag))) {
    const successor = ids(next.assignment);
    if ((next.arriving?.since ?? 0) < unwanted.since - WINDOW) continue;
    if (!successor)
      return { message: `${next.assignment} looks like ${assignment} renamed, and is refused as it is written` };
    if (next.node !== node && successor.id === admitted.id) {
      if (foldersLeft(view, instance).length > 0) return moveCause(view, instance, next.node, successor, now);
      continue;
    }
    if (successor.id !== admitted.id && !mayFollow(instance, view.find(departures, movedTag(successor)))) continue;
    const kept = next.node === node ? keptData(successor) : [];
    const undeclared = successor.id === admitted.id ? [] : (unwanted.keeps ?? []);
    const lost = [...keptData(admitted).filter((it) => !kept.includes(it)), ...undeclared];
    if (lost.length === 0) continue;
    const keeping = next.node === node ? `\`id: ${admitted.id}\`` : `\`id: ${admitted.id}\` and \`node: ${node}\``;
    return {
      message: `${next.assignment} looks like ${assignment} renamed, and would start without the data in ${lost.join(', ')} on ${node}. ${keeping} would keep it`,
    };
  }
  return undefined;
}

/** The instances with data that a new one moves from, each with the hold on that. They are remembered once they go. */
export function followsOf(view: View, node: string, resolved: Keeper, before: Follows = []): Follows {
  const going = movingAway(view, node, resolved).map(({ key, value }) => ({
    node: value.node,
    hold: holdId(removalOf(key, value)),
  }));
  const gone = before.filter((it) => !going.some(({ node: at }) => at === it.node) && isConfirmed(view, it));
  return [...gone, ...going];
}

/** Holds an instance that would come to run on other data than it, or the one that it follows, has now. */
export function leavesItsData(
  view: View,
  { key, resolved, node, standing, spec }: Candidate,
  generation: number,
): Obstacle | undefined {
  if (!standing) {
    const moves = view.find(departures, movedTag(resolved));
    const renamed = matchTags(node, resolved, spec.node !== undefined)
      .slice(1)
      .flatMap((tag) => view.find(departures, tag))
      .filter(({ value }) => (value.admitted?.id === resolved.id ? value.node === node : mayFollow(value, moves)));
    const unconfirmed = movingAway(view, node, resolved).filter(
      (it) => !isConfirmed(view, { hold: holdId(removalOf(it.key, it.value)) }),
    );
    const [before] = [...unconfirmed, ...renamed];
    const message = `${resolved.assignment} on ${node} waits, since it may be taking over from ${before?.key}`;
    return (
      before && {
        verdict: 'held',
        condition: notReady('Held', message, { waitsFor: { type: instances.name, key: before.key } }),
      }
    );
  }
  const undeclared = standing.id === resolved.id ? [] : undeclaredData(view, node, standing);
  const was = [...keptData(standing), ...undeclared];
  const will = [...keptData(resolved), ...(undeclared.length > 0 ? [hostPaths.dataOf(resolved.id)] : [])];
  const lost = was.filter((path) => !will.includes(path));
  const gained = will.filter((path) => !was.includes(path));
  if (lost.length === 0 || gained.length === 0) return undefined;
  const message = `${resolved.assignment} on ${node} would leave its data in ${lost.join(', ')} for ${gained.join(', ')}`;
  const hold = unlessConfirmed(view, ['data', key, generation, lost, gained], message);
  return hold && { verdict: 'held', hold, condition: heldCondition(hold, 'undo the edit') };
}

/** One that moves is no other's new name, and no other's old one. */
function mayFollow({ unwanted }: Instance, ownMoves: Entry<Instance>[]): boolean {
  return ownMoves.length === 0 && !unwanted?.moves;
}

function isConfirmed(view: View, { hold }: { hold: string }): boolean {
  return requested(view, 'confirm', hold) !== undefined;
}

function movingAway(view: View, node: string, resolved: Keeper): Entry<Instance>[] {
  return view
    .find(departures, movedTag(resolved))
    .filter(({ value }) => value.node !== node && foldersLeft(view, value).length > 0);
}

/** The data on its node. What a provider keeps for it follows its id to any other. */
function foldersLeft(view: View, { node, admitted, unwanted }: Instance): string[] {
  if (!admitted || Object.hasOwn(view.get(appIdentities, admitted.id)?.arrivals ?? {}, node)) return [];
  return [...dataPaths(admitted), ...(unwanted?.keeps ?? [])];
}

function moveCause(view: View, instance: Instance, to: string, successor: Keeper, now: number): Cause {
  const { assignment, node } = instance;
  const key = instanceKey(assignment, node);
  const older = copyOn(view.get(appIdentities, successor.id), to);
  const hostPath = Object.values(successor.data).map((it) => it.hostPath);
  const start = older?.left
    ? `on the older copy of its data that it left there (${sizeAndAge(older, now)})`
    : hostPath.length > 0
      ? `with no data but what is in ${hostPath.join(', ')} there`
      : 'with no data';
  const consumers = [...new Set(view.find(consumersOf, key).map(({ value }) => value.assignment))];
  const sentences = [
    `${assignment} would move from ${node} to ${to} and start ${start}`,
    `Its data stays in ${foldersLeft(view, instance).join(', ')} on ${node}`,
    ...(consumers.length > 0 ? [`That includes what it keeps for ${consumers.join(', ')}`] : []),
    ...unreachableProviders(view, key, to).map(
      (it) => `${it} does not reach ${to}, and until it does ${assignment} runs on ${node}`,
    ),
  ];
  return { message: sentences.join('. '), changesAt: older && agesAt(older, now) };
}

/** Its providers that stay on another node, and publish nothing beyond that. */
function unreachableProviders(view: View, key: string, to: string): string[] {
  return Object.entries(view.get(releases, key)?.bindings ?? {}).flatMap(([provision, { provider }]) => {
    const instance = view.get(instances, provider);
    const admitted = active(instance);
    if (!instance || !admitted || view.get(instances, instanceKey(instance.assignment, to))) return [];
    const reach = admitted.endpoints[admitted.module.spec.provides[provision]?.endpoint ?? '']?.reach;
    return reach === 'team' || reach === 'machine' ? [`Its provider ${instance.assignment}`] : [];
  });
}

function movedTag({ id }: Keeper): string {
  return `moved ${id}`;
}

/** An inline module has no name of its own, so it is known by what it keeps, or else by what it runs. */
function renamedTag(node: string, module: string | ModuleSpec): string {
  if (typeof module === 'string') return `renamed ${node} ${module}`;
  const kept = [...dataNames({ spec: module }), ...Object.keys(module.requires)];
  const images = Object.values(module.containers).map(({ image = '' }) => image.replace(/(:[^/]*|@.*)$/, ''));
  return `renamed ${node} inline ${(kept.length > 0 ? kept : images).join(' ')}`;
}

/** Its data directories, and what providers keep under its id. */
function keptData(keeper: Keeper): string[] {
  const provided = Object.keys(keeper.module.spec.requires).map((provision) => `the ${provision} of ${keeper.id}`);
  return [...dataPaths(keeper), ...provided];
}

function dataPaths({ id, module, data }: Keeper): string[] {
  return dataNames(module).map((name) => data[name]?.hostPath ?? hostPaths.data(id, name));
}
