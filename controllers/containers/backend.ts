import { isReady } from '../../resources/sdk/conditions.ts';
import { equal } from '../../resources/digest.ts';
import { type Backend, backends, type ContainerSet } from '../../resources/records/backend.ts';
import { installs } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { resolutions } from '../../resources/records/network.ts';
import { nodes } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { routes } from '../../resources/records/route.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { machineStage } from '../../resources/sdk/machine.ts';
import { sameKey, type View } from '../../resources/sdk/stage.ts';
import { containerSetOf } from './container-set.ts';
import { newerImage, withVolumes } from './data.ts';
import { unstable } from './exits.ts';
import { type Facts, observe } from './facts.ts';
import { limitWarnings } from './limits.ts';
import { machine, type Tag } from './machine.ts';
import { learnPins, pinned, resolverOf, unresolved } from './pins.ts';
import type { Rollout } from './rollout.ts';
import { blockerOf } from './turns.ts';

/** A container keeps the resolver that it was created with, so a first one waits this long for ours. */
const RESOLVER_WAIT = 60_000;

export const backendStage = machineStage<Backend>({
  reads: [nodes, instances, seats, routes, releases, installs],
  feedback: [profiles, resolutions, upstreams],
  writes: backends,
  sources: [sameKey(releases)],
  machine,
  reconcile(key, { view, previous, now }) {
    const release = view.get(releases, key);
    if (!release) return view.get(instances, key) && previous ? {} : 'gone';
    const { node, assignment, leaving } = release;
    const empty = Object.keys(release.containers).length === 0;
    if (!previous?.value && (empty || leaving)) return 'gone';

    const from = machine.open(previous?.state);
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
    const rollout: Rollout = {
      view,
      key,
      node,
      now,
      unwanted,
      wanted,
      resolver,
      operations,
      pins,
      leaving: leaving === true,
      empty: empty && wanted !== undefined,
      halt: install?.halt === true,
      bound: Object.keys(release.bindings).length > 0,
      migrated: install?.migrated,
      backend: {
        ...last,
        good: informed(last.good),
        next: informed(last.next),
        newerImage: last.newerImage ?? (last.next && newerImage(view, last, operations)),
        heldSince: held ? heldSince : undefined,
      },
      containers: [],
      events: [],
    };
    const emitted = machine.emit(
      machine.settle(from, (state) => factsIn(state, rollout), rollout),
      rollout,
    );
    const { state, value } = emitted;
    if (!value) return { emitted };
    const lapses = state === 'queued' ? blockerOf(view, key, value, now)?.lapses : undefined;
    return {
      emitted,
      conditions: limitWarnings(view, node, rollout.containers),
      events: rollout.events,
      wakeAt: held ? heldSince + RESOLVER_WAIT : value.drain?.until || lapses || unstable(value, now)?.until,
    };
  },
});

/** A newer release takes the place of one that is only being fetched, or that has the same containers, with no rollout. */
function factsIn(state: ReturnType<typeof machine.open>, rollout: Rollout): Facts {
  const { wanted, backend } = rollout;
  const is = (tag: Tag): boolean => machine.hasTag(state, tag);
  if (wanted && state === 'fetching') backend.next = wanted;
  if (wanted && is('resting') && equal(wanted.containers, backend.good?.containers)) backend.good = wanted;
  return observe(rollout, is);
}

function awaitsResolver(view: View, node: string): boolean {
  if (!holderOf(view, 'mesh-resolver', node)) return false;
  // It is feedback: one without an address is from before the seat was held.
  const resolution = view.get(resolutions, node);
  return !resolution?.settled || resolution.address === undefined;
}
