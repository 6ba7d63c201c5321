import type { Backend, BackendState, ContainerSet, Listener } from '../../resources/records/backend.ts';
import { upstreamsByInstance } from '../../resources/records/upstream.ts';
import { reportOf, shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { hasData, isReplacedInPlace, runsAlone } from './exclusive.ts';

/** Where the proxy is to send requests in this state. */
export function listenersIn(view: View, state: BackendState, backend: Backend): Backend['addresses'] {
  if (state === 'withdrawing' || state === 'emptying') return {};
  if (state === 'switching' || state === 'draining') return listenersOf(view, backend, backend.next);
  const listeners = Object.entries(listenersOf(view, backend, backend.good));
  return Object.fromEntries(listeners.filter(([name]) => !isDisplaced(view, state, backend, name)));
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

/** An exclusive container's successor takes over its address, and must get no request before it is healthy. */
function isDisplaced(view: View, state: BackendState, backend: Backend, name: string): boolean {
  const { node, good, next, addresses } = backend;
  const last = good!.containers[name]!;
  if (state === 'halted') return hasData(last);
  if (['closing', 'starting', 'failed'].includes(state) && isReplacedInPlace(good, next, name)) return true;
  if (!runsAlone(last) || Object.hasOwn(addresses, name)) return false;
  // It was displaced, and what has its address now is known only once the host has read it back.
  return shapeStatus(view, node, last.shape).state !== 'ready';
}
