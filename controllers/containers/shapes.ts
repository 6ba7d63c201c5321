import type { Backend, BackendState, Lineup } from '../../resources/records/backend.ts';
import type { Operation } from '../../resources/records/record.ts';
import { mayExist } from '../../resources/removals.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/stage.ts';
import { bootShapes } from './boot.ts';
import { drainAction } from './drain.ts';
import { fetchActions } from './fetch.ts';
import { hasData, isExclusive, shapesOf } from './lineup.ts';

type Member = Lineup['containers'][string];

/** In these, whatever was declared stays. */
const STANDSTILL: BackendState[] = ['fetching', 'closing', 'withdrawing', 'emptying'];

/** What a state declares, and the containers whose removal has yet to be read back. */
export function declare(
  view: View,
  key: string,
  state: BackendState,
  backend: Backend,
  operations: Operation[],
): { shapes: Shape[]; leftovers: Backend['leftovers'] } {
  const before = new Map(operations.flatMap((it) => (it.op === 'ensure' ? [[it.shape.id, it.shape] as const] : [])));
  const drain = state === 'draining' || state === 'emptying' ? drainAction(key, backend) : undefined;
  const actions = state === 'fetching' ? fetchActions(key, backend) : drain ? [drain] : [];
  if (STANDSTILL.includes(state)) {
    const kept = [...before.values()].filter(({ type }) => type !== 'action');
    const leftovers = backend.leftovers.filter(({ id }) => mayExist(view, backend.node, operations, id));
    return { shapes: [...kept, ...actions], leftovers };
  }
  const members = membersIn(state, backend);
  const ids = new Set(members.map(({ shape }) => shape.id));
  const leftovers = [
    ...backend.leftovers,
    ...[...before.values()].flatMap((it) =>
      it.type === 'container' ? [{ id: it.id, exclusive: isExclusive(it) }] : [],
    ),
  ].filter(({ id }) => !ids.has(id) && mayExist(view, backend.node, operations, id));
  // The host keeps a container of one name to itself. Under another name, its successor must be held back here.
  const blocked = leftovers.some(({ exclusive }) => exclusive);
  const shapes = new Map<string, Shape>();
  for (const { shape, prerequisites } of members) {
    const standing = blocked ? before.get(shape.id) : shape;
    const needed = (standing?.needs ?? []).flatMap(({ id }) =>
      id.startsWith('container:') ? [] : (before.get(id) ?? []),
    );
    for (const it of [...prerequisites, ...needed, ...(standing ? [standing] : [])]) {
      if (!shapes.has(it.id)) shapes.set(it.id, it);
    }
  }
  const boot = members.length > 0 ? view.derive(bootShapes, backend.node) : [];
  return { shapes: [...shapes.values(), ...boot, ...actions], leftovers };
}

/** The newer first, so that it wins where both have a shape of one id. */
function membersIn(state: BackendState, { good, next }: Backend): Member[] {
  const last = Object.values(good?.containers ?? {});
  if (state === 'halted') return last.filter(({ shape }) => !hasData(shape));
  if (!next || state === 'rolledBack') return last;
  const taken = new Set(shapesOf(next).map(({ id }) => id));
  return [
    ...Object.values(next.containers),
    ...last.filter(({ shape }) => !taken.has(shape.id) && !isExclusive(shape)),
  ];
}
