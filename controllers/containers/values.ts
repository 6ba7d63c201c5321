import { type Backend, membersOf } from '../../resources/records/backend.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { volumesOf } from './data.ts';
import { hasData } from './exclusive.ts';
import { watchExits } from './exits.ts';
import { goodListeners, listenersOf, listenersWithoutData, unreplacedListeners } from './listeners.ts';
import { unresolved } from './pins.ts';
import type { Rollout } from './rollout.ts';

type Listeners = (view: View, backend: Backend) => Backend['addresses'];

/** What the states publish: where the proxy is to send requests, and whether the assignment's other instances wait. */
export const values = {
  idle: published(goodListeners),
  halted: published(listenersWithoutData, 'rolling'),
  fetching: published(goodListeners, 'rolling'),
  closing: published(unreplacedListeners, 'rolling'),
  starting(rollout: Rollout): Backend {
    const { view, node, backend } = rollout;
    const resolving = backend.good ? [] : unresolved(view, node, backend.next);
    return { ...values.closing(rollout), resolving: resolving.length > 0 ? resolving : undefined };
  },
  switched: published((view, backend) => listenersOf(view, backend, backend.next), 'rolling'),
  rolledBack: published(goodListeners, 'failed'),
  failed: published(unreplacedListeners, 'failed'),
  withdrawn: published(() => ({})),
};

function published(listeners: Listeners, turn?: Backend['turn']): (rollout: Rollout) => Backend {
  return (rollout) => {
    const { view, backend, now, halt, pins, events } = rollout;
    const watched = watchExits(view, backend, now);
    events.push(...watched.events);
    return {
      ...backend,
      running: backend.good?.release,
      halted: (halt && !isOnData(rollout)) || undefined,
      addresses: listeners(view, backend),
      pins: pins.length > 0 ? pins : undefined,
      resolving: undefined,
      volumes: volumesOf(backend),
      exits: watched.exits,
      turn: backend.good && turn,
    };
  };
}

function isOnData({ backend: { good, next, leftovers }, containers }: Rollout): boolean {
  const withData = [good, next]
    .flatMap(membersOf)
    .filter(hasData)
    .map(({ shape }) => shape.id);
  return (
    containers.some((it) => withData.includes(it.id) || (it.type === 'container' && hasData({ shape: it }))) ||
    leftovers.some((it) => it.exclusive)
  );
}
