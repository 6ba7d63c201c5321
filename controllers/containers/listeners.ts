import type { Backend, ContainerSet, Listener } from '../../resources/records/backend.ts';
import { upstreamsByInstance } from '../../resources/records/upstream.ts';
import { reportOf, shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { hasData, isReplacedInPlace, runsAlone } from './exclusive.ts';

/** The last good containers that take requests, but for those that are `closed`. */
export function goodListeners(view: View, backend: Backend, closed?: (name: string) => boolean): Backend['addresses'] {
  const listeners = Object.entries(listenersOf(view, backend, backend.good));
  return Object.fromEntries(listeners.filter(([name]) => !closed?.(name) && !wasDisplaced(view, backend, name)));
}

/** An exclusive container's successor takes over its address, and must get no request before it is healthy. */
export function unreplacedListeners(view: View, backend: Backend): Backend['addresses'] {
  return goodListeners(view, backend, (name) => isReplacedInPlace(backend.good, backend.next, name));
}

export function listenersWithoutData(view: View, backend: Backend): Backend['addresses'] {
  const listeners = Object.entries(listenersOf(view, backend, backend.good));
  return Object.fromEntries(listeners.filter(([name]) => !hasData(backend.good!.containers[name]!)));
}

/** A container that crashes keeps its place: the host brings it back at the same address, with or without us. */
export function listenersOf(
  view: View,
  backend: Backend,
  containerSet: ContainerSet | undefined,
): Backend['addresses'] {
  const listeners: Record<string, Listener> = {};
  for (const [name, { shape, ports }] of Object.entries(containerSet?.containers ?? {})) {
    const reported = reportOf(view, backend.node, shape.id)?.facts?.address;
    const known = backend.addresses[name];
    const address = shape.hostNetwork
      ? '127.0.0.1'
      : (reported ?? (known?.shape === shape.id ? known.address : undefined));
    if (address) listeners[name] = { shape: shape.id, address, ports };
  }
  return listeners;
}

/** The places, other than these listeners, that the proxy may still be sending this instance's requests to. */
export function strayDials(view: View, key: string, backend: Backend, staying: Backend['addresses']): string[] {
  const kept = new Set(Object.values(staying).map(({ address }) => address));
  const all = [backend.good, backend.next].flatMap((containerSet) =>
    Object.values(listenersOf(view, backend, containerSet)),
  );
  const going = new Set(all.map(({ address }) => address));
  const dials = view.find(upstreamsByInstance, key).flatMap(({ value }) => value.dials);
  const isStray = (address = '') => going.has(address) && !kept.has(address);
  return [...new Set(dials)].filter((dial) => isStray(dial.split(':')[0])).sort();
}

/** What has its address since is known only once the host has read it back. */
function wasDisplaced(view: View, { node, good, addresses }: Backend, name: string): boolean {
  const last = good!.containers[name]!;
  return runsAlone(last) && !Object.hasOwn(addresses, name) && shapeStatus(view, node, last.shape).state !== 'ready';
}
