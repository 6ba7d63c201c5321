import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { declaredBefore, draining, seatPackages } from '../../resources/node-scripts.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { type Peering, peerings } from '../../resources/records/network.ts';
import { type Node, nodes, settings } from '../../resources/records/node.ts';
import { proxies } from '../../resources/records/proxy.ts';
import { releases } from '../../resources/records/release.ts';
import { routes } from '../../resources/records/route.ts';
import { holderOf, seatKey, seats } from '../../resources/records/seat.ts';
import { unconfirmed } from '../../resources/reverted.ts';
import type { Need, Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import { type Context, type Outcome, sameKey, type Stage } from '../../resources/sdk/stage.ts';
import { tableShapes } from './filter.ts';
import { clashesOf, isWireguardKey, usableHub } from './members.ts';
import { openingsOf } from './openings.ts';
import { isOverlayShape, overlayShapes } from './overlay.ts';
import { pathProbes } from './paths.ts';
import { probeShapes } from './probe.ts';
import { meshedOf, partialHost } from './status.ts';
import { inputs } from './inputs.ts';

/**
 * A node's tunnel and filter follow from what it holds. The trial of each change is the host's, so there is no machine:
 * the record's `state` only sums its conditions up for those who read it.
 */
export const peering: Stage<Peering> = {
  writes: peerings,
  reads: [settings, nodes, instances, seats, profiles],
  feedback: [proxies, releases, routes],
  sources: [sameKey(nodes)],
  reconcile(name, context) {
    const { view, tools } = context;
    const node = view.get(nodes, name);
    if (!node) return 'gone';
    const drain = draining(view, node);
    if (drain) return { conditions: [drain] };
    const [overlay, filter] = ['mesh-overlay', 'mesh-filter'].map((seat) =>
      node.leaving ? undefined : view.derive(seatPackages, seatKey(seat, name)),
    );
    const isWhole = node.facts !== undefined && node.facts.root === undefined && !node.leaving;
    const probes = isWhole ? probeShapes(view, node, tools.mesh) : [];
    if (overlay || filter) return withSeats(node, { overlay, filter }, probes, context);
    return {
      value: { node: name },
      state: 'idle',
      shapes: probes.length > 0 ? { [name]: probes } : {},
      conditions: [unready(view, name, probes) ?? ready('NothingHeld', `${name} holds neither tunnel nor filter`)],
    };
  },
};

/** The packages of each seat that the node holds. */
interface Held {
  overlay?: Need[];
  filter?: Need[];
}

function withSeats(node: Node, held: Held, probes: Shape[], { view, previous }: Context<Peering>): Outcome<Peering> {
  const { name, address, spec } = node;
  const profile = view.derive(inputs, name);
  const keyed = profile !== undefined && (!held.overlay || isWireguardKey(node.facts?.keys.wireguard));
  const partial = partialHost(node);
  if (!keyed || partial) {
    const waitsFor = { type: 'node', key: name };
    return {
      state: keyed ? 'blocked' : 'keying',
      conditions: [partial ?? notReady('Keying', `${name} has not sent its public key yet`, { waitsFor })],
    };
  }

  const hub = held.overlay !== undefined && holderOf(view, 'mesh-hub')?.node === name;
  const before = declaredBefore(previous).filter(isOverlayShape);
  // The kernel's own WireGuard socket belongs to no process, so once we have a tunnel the port is taken to be ours.
  const portTaken = before.length === 0 ? profile.portTaken : undefined;
  const obstacle = held.overlay && (profile.rangeInUse ?? view.derive(clashesOf)[name] ?? portTaken);
  const tunnel = !held.overlay ? [] : obstacle ? before : overlayShapes(view, node, hub, held.overlay);
  const filter = held.filter && {
    openings: view.derive(openingsOf, name),
    address: profile.rangeInUse ? undefined : address,
    overlay: held.overlay !== undefined,
    hub,
    lan: spec.site?.address,
    uplinks: profile.uplinks,
  };
  const shapes = [...tableShapes(view, node, filter, held.filter ?? held.overlay ?? []), ...tunnel, ...probes];

  const behind = unconfirmed(view, name, shapes);
  const parts = [held.overlay && `tunnel at ${address}`, filter && 'filter'].filter(Boolean).join(' and ');
  const onOverlay = held.overlay !== undefined && !obstacle;
  return {
    value: {
      node: name,
      overlay: onOverlay ? { address, through: spec.endpoint ? undefined : view.derive(usableHub) } : undefined,
      open: filter?.openings.map(({ port, protocol, from }) => `${port}/${protocol} from ${from}`),
    },
    state: obstacle ? 'blocked' : behind?.reason === 'Reverted' ? 'reverted' : behind ? 'trying' : 'confirmed',
    // A path is no part of the node's own readiness: the other end may be what is at fault.
    shapes: { [name]: [...shapes, ...(onOverlay ? view.derive(pathProbes, name) : [])] },
    conditions: [
      obstacle ?? behind ?? ready('Confirmed', `${name} has read back its ${parts}`),
      ...(onOverlay ? [meshedOf(view, node)] : []),
    ],
  };
}
