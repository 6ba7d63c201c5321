import { type Backend, type BackendState, type Member, membersOf } from '../../resources/records/backend.ts';
import type { Operation } from '../../resources/sdk/record.ts';
import { mayExist } from '../../resources/removals.ts';
import { type ContainerShape, SINGLETON } from '../../resources/shapes/container.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { bootShapes } from './boot.ts';
import { drainAction } from './drain.ts';
import { definitionOf, hasData, isExclusive, isReplacedInPlace, runsAlone, writesData } from './exclusive.ts';
import { fetchActions } from './fetch.ts';
import { shapesOf } from './container-set.ts';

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
  const wanted = membersIn(state, backend);
  const waiting = state === 'starting' || state === 'failed' ? awaitingOnce(view, backend, before) : new Set();
  const members = wanted.filter(({ shape }) => !waiting.has(shape.id));
  const stopsFirst = (it: ContainerShape): boolean =>
    isExclusive(it) ||
    (!it.once && !!reportOf(view, backend.node, it.id)?.facts?.volumes?.length) ||
    wanted.some(({ shape }) => shape.role === it.role && shape.labels?.[SINGLETON]);
  const ids = new Set(members.map(({ shape }) => shape.id));
  const leftovers = [
    ...backend.leftovers,
    ...[...before.values()].flatMap((it) =>
      it.type === 'container' ? [{ id: it.id, exclusive: stopsFirst(it) }] : [],
    ),
  ].filter(({ id }) => !ids.has(id) && mayExist(view, backend.node, operations, id));
  // The host keeps a container of one name to itself. Under another name, its successor must be held back here.
  const blocked = leftovers.some(({ exclusive }) => exclusive);
  const shapes = new Map<string, Shape>();
  for (const { shape, prerequisites } of members) {
    const standing = lettingGo(blocked ? before.get(shape.id) : shape, leftovers);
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
  if (state === 'halted') return membersOf(good).filter((member) => !hasData(member));
  if (!next || state === 'rolledBack') return membersOf(good);
  const taken = new Set(shapesOf(next).map(({ id }) => id));
  const staying = Object.entries(good?.containers ?? {}).filter(
    ([name, member]) => !taken.has(member.shape.id) && !runsAlone(member) && !isReplacedInPlace(good, next, name),
  );
  return [...membersOf(next), ...staying.map(([, member]) => member)];
}

/**
 * The changed containers that come after one that has yet to run once on data. They are left out until it has, which
 * stops their predecessors: an old version does not serve from data that is being migrated.
 */
function awaitingOnce(view: View, { node, good, next }: Backend, before: Map<string, Shape>): Set<string> {
  const pending = membersOf(good && next).filter(
    (member) => member.shape.once && writesData(member) && reportOf(view, node, member.shape.id)?.state !== 'ready',
  );
  const later = new Set(pending.map(({ shape }) => shape.id));
  for (const id of later) {
    for (const shape of shapesOf(next)) if (shape.needs?.some((need) => need.id === id)) later.add(shape.id);
  }
  const isDeclared = (shape: ContainerShape, declared = before.get(shape.id)): boolean =>
    declared?.type === 'container' && definitionOf(declared) === definitionOf(shape);
  return new Set(shapesOf(next).flatMap((it) => (later.has(it.id) && !it.once && !isDeclared(it) ? [it.id] : [])));
}

/** The host removes no container that another still needs. */
function lettingGo(shape: Shape | undefined, leftovers: Backend['leftovers']): Shape | undefined {
  const needs = shape?.needs?.filter((need) => !leftovers.some(({ id }) => id === need.id));
  return shape && needs?.length !== shape.needs?.length ? { ...shape, needs } : shape;
}
