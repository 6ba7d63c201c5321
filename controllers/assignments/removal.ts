import { holdId, unlessConfirmed } from '../../resources/sdk/holds.ts';
import { active, type Admission, type Instance, instances, removalWindows } from '../../resources/records/instance.ts';
import type { Hold } from '../../resources/sdk/record.ts';
import { consumersOf } from '../../resources/records/release.ts';
import { claimants, holderOf, meshSeats } from '../../resources/records/seat.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { wouldExpose } from './filtering.ts';
import { type Cause, leavesDataBehind, removalOf } from './moves.ts';
import { counted, isOperators } from './removal-window.ts';
import { isObstacle, type ResolvedAssignment } from './verdict.ts';
import { resolveAssignment } from './resolve.ts';

/** New files that came before a deletion may have been admitted a little earlier. */
const SAME_EDIT = 5000;
/** More held removals than this are one problem. */
const FEW = 5;

const staying = defineIndex(instances, ({ admitted, unwanted }) =>
  admitted && (!unwanted || unwanted.moves) && isOperators(admitted) ? ['staying'] : [],
);

const dependants = defineIndex(instances, (instance) => active(instance)?.dependsOn ?? []);

/** How many of the operator's instances have been let go in the last ten minutes. */
export function removedLately(view: View): number {
  const recent = view.listUntracked(removalWindows).flatMap(({ value }) => Object.keys(value));
  return new Set([...recent, ...view.find(counted, 'leaving').map(({ key }) => key)]).size;
}

export interface HeldRemoval {
  hold: Hold;
  /** What it has in common with many others, so that they are told as one. */
  summary?: string;
  changesAt?: number;
}

/** Whether an unwanted instance may go. `confirmed` is that it may only because the operator said so. */
export function judgeRemoval(
  view: View,
  key: string,
  instance: Instance,
  admitted: Admission,
  now: number,
): HeldRemoval | 'confirmed' | 'harmless' {
  const resolvedFor = (assignment: string): ResolvedAssignment | undefined => {
    const resolved = view.derive(resolveAssignment, assignment);
    return resolved && !isObstacle(resolved) ? resolved : undefined;
  };
  const change = removalOf(key, instance);
  if (!unlessConfirmed(view, change, '')) return 'confirmed';
  const cause: (Cause & { summary?: string }) | string | undefined =
    stopsUs(instance, admitted) ??
    leavesDataBehind(view, instance, resolvedFor, now) ??
    stillProvides(view, key, instance) ??
    stillNeeded(view, key, instance) ??
    vacates(view, key, instance, admitted) ??
    unfilters(view, key, instance, admitted) ??
    tooMany(view, instance, admitted);
  if (!cause) return 'harmless';
  const { message, ...more } = typeof cause === 'string' ? { message: cause } : cause;
  return { hold: { id: holdId(change), message }, ...more };
}

/** A user that is unwanted too counts until it has been let go, since its own removal may be held. */
function remains(instance: Instance | undefined): boolean {
  return active(instance) !== undefined && !instance?.unwanted?.waits;
}

function stopsUs({ assignment, node }: Instance, { builtIn, moduleName }: Admission): string | undefined {
  return builtIn && moduleName === 'control-plane'
    ? `removing ${assignment} from ${node} would stop the control plane itself`
    : undefined;
}

function stillProvides(view: View, key: string, { assignment, node }: Instance): string | undefined {
  const consumers = view.find(consumersOf, key).filter((consumer) => remains(view.get(instances, consumer.key)));
  if (consumers.length === 0) return undefined;
  return `removing ${assignment} from ${node} would cut off ${[...new Set(consumers.map(({ value }) => value.assignment))].join(', ')}, which it provides for`;
}

function stillNeeded(view: View, key: string, { assignment, node }: Instance): string | undefined {
  const names = view.find(dependants, key).flatMap(({ value }) => (remains(value) ? value.assignment : []));
  return names.length > 0
    ? `removing ${assignment} from ${node} would take it from under ${names.join(', ')}`
    : undefined;
}

/**
 * One that uses this instance and is to go too, but has not gone yet. Whichever is confirmed first, it goes first.
 * An instance that `moves` does not wait for a user that moves too, whose successor may be waiting for its own.
 */
export function goesFirst(view: View, key: string, moves: boolean): string | undefined {
  const users = [...view.find(dependants, key), ...view.find(consumersOf, key)].map((user) => user.key);
  return users.find((user) => {
    const instance = view.get(instances, user);
    return user !== key && active(instance) && instance?.unwanted && !(moves && instance.unwanted.waits);
  });
}

function vacates(view: View, key: string, { assignment, node }: Instance, { holds }: Admission): string | undefined {
  const vacated = holds.filter(
    (seat) =>
      meshSeats[seat] === 'mesh' &&
      holderOf(view, seat)?.instance === key &&
      view.find(claimants, seat).every(({ value }) => value.unwanted),
  );
  return vacated.length > 0
    ? `removing ${assignment} from ${node} would leave nobody to hold ${vacated.join(' and ')}`
    : undefined;
}

function unfilters(view: View, key: string, { assignment, node }: Instance, admitted: Admission): string | undefined {
  const exposure = wouldExpose(view, key, node, admitted);
  return exposure && `removing ${assignment} ${exposure}`;
}

/** Built-in modules are not counted, but stay for as long as what went with them is held: that still needs them. */
function tooMany(view: View, instance: Instance, admitted: Admission): (Cause & { summary?: string }) | undefined {
  const { assignment, node, unwanted } = instance;
  if (unwanted?.moves) return undefined;
  const { going, kept } = countsFor(view, instance);
  // Those that were confirmed one by one still count, so that confirming one lets no other go.
  const removed = Math.max(going, (unwanted?.among ?? 0) - kept) + (unwanted?.removedBefore ?? 0);
  if (going === 0 || removed <= 2 || removed <= kept) return undefined;
  const verb = isOperators(admitted) ? 'makes' : 'comes with removing';
  const share = `${removed} of your ${removed + kept} instances within ten minutes`;
  const summary = going > FEW ? `the edit would remove ${share}` : undefined;
  return { message: `removing ${assignment} from ${node} ${verb} ${share}`, summary };
}

/** What came with a removal, as with the checkout of another branch, does not make it a smaller share. */
export function countsFor(view: View, { since = 0, unwanted }: Instance): { going: number; kept: number } {
  const arrivedBy = Math.max((unwanted?.since ?? 0) - SAME_EDIT, since + 1000);
  return view.derive(countInstances, String(Math.ceil(arrivedBy / 1000) * 1000));
}

function countInstances(view: View, arrivedBy: string): { going: number; kept: number } {
  const kept = view.find(staying, 'staying').filter(({ value }) => (value.since ?? 0) <= Number(arrivedBy));
  return { going: view.find(counted, 'held').length, kept: kept.length };
}
