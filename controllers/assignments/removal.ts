import { unlessConfirmed } from '../../resources/holds.ts';
import { active, type Admission, type Instance, instances, tallies } from '../../resources/records/instance.ts';
import type { Hold } from '../../resources/records/record.ts';
import { consumersOf } from '../../resources/records/release.ts';
import { claimants, holderOf, meshSeats } from '../../resources/records/seat.ts';
import { defineIndex, type View } from '../../resources/stage.ts';
import { wouldExpose } from './filtering.ts';
import { leavesDataBehind } from './moves.ts';
import { counted, isOperators } from './tally.ts';
import { isObjection, type Wish } from './verdict.ts';
import { wishOf } from './wish.ts';

/** The store admits a deletion a little later than the new files that came with it. */
const SAME_EDIT = 5000;

const staying = defineIndex(instances, ({ admitted, unwanted }) =>
  admitted && !unwanted && isOperators(admitted) ? ['staying'] : [],
);

const dependants = defineIndex(instances, (instance) => active(instance)?.dependsOn ?? []);

/** How many of the operator's instances have been let go in the last ten minutes. */
export function removedLately(view: View): number {
  const tallied = view.glance(tallies).flatMap(({ value }) => Object.keys(value));
  return new Set([...tallied, ...view.find(counted, 'leaving').map(({ key }) => key)]).size;
}

/** Whether an unwanted instance may go. `confirmed` is that it may only because the operator said so. */
export function judgeRemoval(
  view: View,
  key: string,
  instance: Instance,
  admitted: Admission,
): Hold | 'confirmed' | 'harmless' {
  const wishFor = (assignment: string): Wish | undefined => {
    const wish = view.derive(wishOf, assignment);
    return wish && !isObjection(wish) ? wish : undefined;
  };
  const change = ['remove', key, instance.unwanted?.since];
  if (!unlessConfirmed(view, change, '')) return 'confirmed';
  const cause =
    stopsUs(instance, admitted) ??
    leavesDataBehind(view, instance, wishFor) ??
    stillProvides(view, key, instance) ??
    stillNeeded(view, key, instance) ??
    vacates(view, key, instance, admitted) ??
    unfilters(view, key, instance, admitted) ??
    tooMany(view, instance, admitted);
  return (cause && unlessConfirmed(view, change, cause)) || 'harmless';
}

function stopsUs({ assignment, node }: Instance, { builtIn, moduleName }: Admission): string | undefined {
  return builtIn && moduleName === 'control-plane'
    ? `removing ${assignment} from ${node} would stop the control plane itself`
    : undefined;
}

/** A consumer that is unwanted too counts until it is leaving, since its own removal may be held. */
function stillProvides(view: View, key: string, { assignment, node }: Instance): string | undefined {
  const consumers = view.find(consumersOf, key).filter((consumer) => active(view.get(instances, consumer.key)));
  if (consumers.length === 0) return undefined;
  return `removing ${assignment} from ${node} would cut off ${[...new Set(consumers.map(({ value }) => value.assignment))].join(', ')}, which it provides for`;
}

function stillNeeded(view: View, key: string, { assignment, node }: Instance): string | undefined {
  const names = view.find(dependants, key).map(({ value }) => value.assignment);
  return names.length > 0
    ? `removing ${assignment} from ${node} would take it from under ${names.join(', ')}`
    : undefined;
}

/** One that uses this instance and is to go too, but has not been let go yet. Whichever is confirmed first, it goes first. */
export function goesFirst(view: View, key: string): string | undefined {
  const users = [...view.find(dependants, key), ...view.find(consumersOf, key)].map((user) => user.key);
  return users.find((user) => {
    const instance = view.get(instances, user);
    return user !== key && active(instance) && instance?.unwanted;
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
function tooMany(view: View, instance: Instance, admitted: Admission): string | undefined {
  const { assignment, node, unwanted } = instance;
  const { going, kept } = censusFor(view, instance);
  // Those that were confirmed one by one still count, so that confirming one lets no other go.
  const removed = Math.max(going, (unwanted?.among ?? 0) - kept) + (unwanted?.removedBefore ?? 0);
  if (going === 0 || removed <= 2 || removed <= kept) return undefined;
  const verb = isOperators(admitted) ? 'makes' : 'comes with removing';
  return `removing ${assignment} from ${node} ${verb} ${removed} of your ${removed + kept} instances within ten minutes`;
}

/** What came with a removal, as with the checkout of another branch, does not make it a smaller share. */
export function censusFor(view: View, { since = 0, unwanted }: Instance): { going: number; kept: number } {
  const arrivedBy = Math.max((unwanted?.since ?? 0) - SAME_EDIT, since + 1000);
  return view.derive(census, String(Math.ceil(arrivedBy / 1000) * 1000));
}

function census(view: View, arrivedBy: string): { going: number; kept: number } {
  const kept = view.find(staying, 'staying').filter(({ value }) => (value.since ?? 0) <= Number(arrivedBy));
  return { going: view.find(counted, 'held').length, kept: kept.length };
}
