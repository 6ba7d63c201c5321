import { type Backend, type Member, membersOf } from '../../resources/records/backend.ts';
import type { Operation } from '../../resources/sdk/record.ts';
import { mayExist } from '../../resources/removals.ts';
import { type ContainerShape, SINGLETON } from '../../resources/shapes/container.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import { bootShapes } from './boot.ts';
import { drainAction } from './drain.ts';
import { definitionOf, hasData, isExclusive, isReplacedInPlace, runsAlone, writesData } from './exclusive.ts';
import { fetchActions } from './fetch.ts';
import { shapesOf } from './container-set.ts';
import { prunePins } from './pins.ts';
import { imageActions } from './pulled-images.ts';
import type { Rollout } from './rollout.ts';

/** One emitter of containers comes first in each state. It notes in the record those whose removal is not read back yet. */
export const emitters = {
  noContainers: (rollout: Rollout): Shape[] => declare(rollout, []),
  lastGood: (rollout: Rollout): Shape[] => declare(rollout, membersOf(rollout.backend.good)),
  lastGoodWithoutData: (rollout: Rollout): Shape[] =>
    declare(
      rollout,
      membersOf(rollout.backend.good).filter((member) => !hasData(member)),
    ),
  /** The new containers, beside the last good ones that can run with them. */
  next: (rollout: Rollout): Shape[] => declare(rollout, nextBesideGood(rollout.backend)),
  /** As `next`, without those that must wait for a container that runs once. */
  nextInOrder: (rollout: Rollout): Shape[] => declare(rollout, nextBesideGood(rollout.backend), awaitingOnce(rollout)),
  /** Whatever is declared stays, but for actions. */
  asDeclared(rollout: Rollout): Shape[] {
    const { view, node, backend, operations } = rollout;
    backend.leftovers = backend.leftovers.filter(({ id }) => mayExist(view, node, operations, id));
    return (rollout.containers = [...declared(operations).values()].filter(({ type }) => type !== 'action'));
  },
  fetch: ({ key, backend }: Rollout): Shape[] => fetchActions(key, backend),
  drain({ key, backend }: Rollout): Shape[] {
    const action = drainAction(key, backend);
    return action ? [action] : [];
  },
  images: ({ pins }: Rollout): Shape[] => imageActions(pins),
  /** Lets go of the images of earlier releases, once their containers are gone. */
  imagesInUse(rollout: Rollout): Shape[] {
    const { wanted, backend, pins } = rollout;
    if (wanted && backend.leftovers.length === 0) rollout.pins = prunePins(pins, wanted);
    return imageActions(rollout.pins);
  },
};

function declared(operations: Operation[]): Map<string, Shape> {
  return new Map(operations.flatMap((it) => (it.op === 'ensure' ? [[it.shape.id, it.shape] as const] : [])));
}

function declare(rollout: Rollout, wanted: Member[], waiting?: Set<string>): Shape[] {
  const { view, backend, operations } = rollout;
  const before = declared(operations);
  const members = wanted.filter(({ shape }) => !waiting?.has(shape.id));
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
  backend.leftovers = leftovers;
  return (rollout.containers = [...shapes.values(), ...boot]);
}

/** The newer first, so that it wins where both have a shape of one id. */
function nextBesideGood({ good, next }: Backend): Member[] {
  if (!next) return membersOf(good);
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
function awaitingOnce({ view, operations, backend: { node, good, next } }: Rollout): Set<string> {
  const before = declared(operations);
  const pending = membersOf(good && next).filter(
    (member) => member.shape.once && writesData(member) && reportOf(view, node, member.shape.id)?.state !== 'ready',
  );
  const later = new Set(pending.map(({ shape }) => shape.id));
  for (const id of later) {
    for (const shape of shapesOf(next)) if (shape.needs?.some((need) => need.id === id)) later.add(shape.id);
  }
  const isDeclared = (shape: ContainerShape, was = before.get(shape.id)): boolean =>
    was?.type === 'container' && definitionOf(was) === definitionOf(shape);
  return new Set(shapesOf(next).flatMap((it) => (later.has(it.id) && !it.once && !isDeclared(it) ? [it.id] : [])));
}

/** The host removes no container that another still needs. */
function lettingGo(shape: Shape | undefined, leftovers: Backend['leftovers']): Shape | undefined {
  const needs = shape?.needs?.filter((need) => !leftovers.some(({ id }) => id === need.id));
  return shape && needs?.length !== shape.needs?.length ? { ...shape, needs } : shape;
}
