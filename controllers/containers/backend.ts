import { isReady } from '../../resources/sdk/conditions.ts';
import {
  type Backend,
  backends,
  type BackendState,
  type ContainerSet,
  membersOf,
} from '../../resources/records/backend.ts';
import { installs } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { resolutions } from '../../resources/records/network.ts';
import { nodes } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { routes } from '../../resources/records/route.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { sameKey, type Stage, type View } from '../../resources/sdk/stage.ts';
import { newerImage, volumesOf, withVolumes } from './data.ts';
import { hasData } from './exclusive.ts';
import { unstable, watchExits } from './exits.ts';
import { limitWarnings } from './limits.ts';
import { containerSetOf } from './container-set.ts';
import { listenersIn } from './listeners.ts';
import { rolloutMachine } from './machine.ts';
import { learnPins, pinned, prunePins, resolverOf, unresolved } from './pins.ts';
import { imageActions } from './pulled.ts';
import { roll, type Situation } from './rollout.ts';
import { declare } from './shapes.ts';
import { readiness } from './status.ts';
import { blockerOf } from './turns.ts';

/** A container keeps the resolver that it was created with, so a first one waits this long for ours. */
const RESOLVER_WAIT = 60_000;

export const backendStage: Stage<Backend> = {
  reads: [nodes, instances, seats, routes, releases, installs],
  feedback: [profiles, resolutions, upstreams],
  writes: backends,
  operates: true,
  sources: [sameKey(releases)],
  machine: rolloutMachine,
  reconcile(key, { view, previous, now }) {
    const release = view.get(releases, key);
    if (!release) return view.get(instances, key) && previous ? {} : 'gone';
    const { node, assignment, leaving } = release;
    const empty = Object.keys(release.containers).length === 0;
    if (!previous?.value && (empty || leaving)) return 'gone';

    const from = (previous?.state ?? 'waiting') as BackendState;
    const last: Backend = previous?.value ?? { node, assignment, addresses: {}, leftovers: [] };
    const install = view.get(installs, key);
    const unwanted = release.suspend || leaving === true;
    const cleared = !unwanted && install?.cleared === release.revision;
    const first = cleared && (from === 'waiting' || from === 'stopped');
    const heldSince = first && view.derive(awaitsResolver, node) ? (last.heldSince ?? now) : undefined;
    const held = heldSince !== undefined && now < heldSince + RESOLVER_WAIT;
    // A release that is held back is older than its instance, whose endpoints may no longer fit it.
    const stale = !isReady(view.document(releases, key)?.conditions);
    const known = stale
      ? [last.next, last.good].find((containerSet) => containerSet?.release === release.revision)
      : undefined;
    const containerSet = cleared && !held ? (known ?? containerSetOf(view, key, release, install, last)) : undefined;
    const operations = previous?.operations ?? [];
    const pins = learnPins(view, last, containerSet);
    const informed = (it: ContainerSet | undefined): ContainerSet | undefined =>
      withVolumes(view, last, pinned(it, pins));
    const newest = informed(containerSet);
    const resolver = first ? resolverOf(view, key, assignment, unresolved(view, node, newest)) : undefined;
    const wanted = resolver ? undefined : newest;
    const halt = install?.halt === true;
    const bound = Object.keys(release.bindings).length > 0;
    const situation: Situation = {
      view,
      key,
      now,
      unwanted,
      wanted,
      halt,
      bound,
      resolver,
      migrated: install?.migrated,
    };

    const { state, backend, events } = roll(situation, from, {
      ...last,
      good: informed(last.good),
      next: informed(last.next),
      newerImage: last.newerImage ?? (last.next && newerImage(view, last, operations)),
      heldSince: held ? heldSince : undefined,
    });
    if (state === 'stopped' && leaving) return 'gone';
    if (state === 'running' && empty && wanted) return 'gone';
    const { shapes, leftovers } = declare(view, key, state, backend, operations);
    const withData = [backend.good, backend.next]
      .flatMap(membersOf)
      .filter(hasData)
      .map(({ shape }) => shape.id);
    const onData =
      shapes.some((it) => withData.includes(it.id) || (it.type === 'container' && hasData({ shape: it }))) ||
      leftovers.some((it) => it.exclusive);
    const kept = state === 'running' && wanted && leftovers.length === 0 ? prunePins(pins, wanted) : pins;
    const resolving = state === 'starting' && !backend.good ? unresolved(view, node, backend.next) : [];
    const watched = watchExits(view, backend, now);
    const value: Backend = {
      ...backend,
      running: backend.good?.release,
      halted: (halt && !onData) || undefined,
      addresses: listenersIn(view, state, backend),
      leftovers,
      pins: kept.length > 0 ? kept : undefined,
      resolving: resolving.length > 0 ? resolving : undefined,
      volumes: volumesOf(backend),
      exits: watched.exits,
      turn: backend.good && TURNS[state],
    };
    const lapses = state === 'queued' ? blockerOf(view, key, value, now)?.lapses : undefined;
    return {
      value,
      state,
      shapes: { [node]: [...shapes, ...imageActions(kept)] },
      conditions: [readiness(situation, state, value, shapes), ...limitWarnings(view, node, shapes)],
      events: [...events, ...watched.events],
      wakeAt: held ? heldSince + RESOLVER_WAIT : value.drain?.until || lapses || unstable(value, now)?.until,
    };
  },
};

const TURNS: Partial<Record<BackendState, Backend['turn']>> = {
  halted: 'rolling',
  fetching: 'rolling',
  closing: 'rolling',
  starting: 'rolling',
  switching: 'rolling',
  draining: 'rolling',
  rolledBack: 'failed',
  failed: 'failed',
};

function awaitsResolver(view: View, node: string): boolean {
  if (!holderOf(view, 'mesh-resolver', node)) return false;
  // It is feedback: one without an address is from before the seat was held.
  const resolution = view.get(resolutions, node);
  return !resolution?.settled || resolution.address === undefined;
}
