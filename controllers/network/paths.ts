import { understands } from '../../resources/capability.ts';
import { scriptPath } from '../../resources/node-scripts.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import { pathProbeId } from '../../resources/shapes/probe.ts';
import { splitInstanceKey } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { isServed, routes } from '../../resources/records/route.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';

const PROBE = scriptPath('probe');

const consumersByNode = defineIndex(releases, ({ node, bindings, suspend, leaving }) =>
  Object.keys(bindings).length > 0 && !suspend && !leaving ? [node] : [],
);

const relayedByNode = defineIndex(routes, (route) => (isServed(route) && route.hops.length > 0 ? [route.node] : []));

/**
 * For a node on the overlay: whether it reaches each other one there that has a provider of its apps, or serves their
 * routes. It is the relay that asks, since one ingress may serve a thousand.
 */
export function pathProbes(view: View, node: string): Shape[] {
  if (!understands(view.get(nodes, node)?.facts)) return [];
  const bindings = view.find(consumersByNode, node).flatMap(({ value }) => Object.values(value.bindings));
  const others = new Set(bindings.flatMap(({ provider, host }) => (host ? [splitInstanceKey(provider).node] : [])));
  for (const { value } of view.find(relayedByNode, node)) for (const { from } of value.hops) others.add(from);
  return [...others].sort().flatMap((other): Shape[] => {
    const address = other !== node && holderOf(view, 'mesh-overlay', other) && view.get(nodes, other)?.address;
    if (!address) return [];
    // A ping, because a database may count a connection that says nothing against its caller, and lock it out.
    const probe = { command: [PROBE, 'ping', address] };
    return [
      { id: pathProbeId(other), type: 'action', command: [], when: { probe }, needs: [{ id: shapeId.file(PROBE) }] },
    ];
  });
}
