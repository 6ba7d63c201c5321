import { equal } from '../../resources/digest.ts';
import type { Backend, ContainerSet, Pin } from '../../resources/records/backend.ts';
import type { Operation, RecordEvent } from '../../resources/sdk/record.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { DRAIN_MARGIN, drainLimit } from './drain.ts';
import { fetchFailure, isDiskFull } from './fetch.ts';
import { listenersOf, strayDials } from './listeners.ts';

/** One step of an instance's rollout: what it goes by, and the record as the machine changes it. */
export interface Rollout {
  view: View;
  key: string;
  node: string;
  now: number;
  unwanted: boolean;
  leaving: boolean;
  /** `wanted` has no containers. */
  empty: boolean;
  /** Absent while the newest release has not been cleared. */
  wanted?: ContainerSet;
  migrated?: string;
  halt: boolean;
  /** A provider keeps data for it. */
  bound: boolean;
  /** The instance that it waits for, to hear what an image's name means. */
  resolver?: string;
  /** What the record asks of its node now. */
  operations: Operation[];
  backend: Backend;
  pins: Pin[];
  /** The containers that the state has emitted, with what they need. */
  containers: Shape[];
  events: Omit<RecordEvent, 'at'>[];
}

const SETTLED = { next: undefined, failure: undefined, drain: undefined };

/** What entering a state changes in the record. */
export const actions = {
  begin({ backend, wanted }: Rollout): void {
    Object.assign(backend, SETTLED, { next: wanted ?? backend.good });
  },
  abandonNext({ backend }: Rollout): void {
    Object.assign(backend, SETTLED);
  },
  promoteNext({ backend }: Rollout): void {
    Object.assign(backend, SETTLED, { good: backend.next ?? backend.good, newerImage: undefined });
  },
  forget({ backend }: Rollout): void {
    Object.assign(backend, SETTLED, { good: undefined, newerImage: undefined });
  },
  noteOldDials({ view, key, backend }: Rollout): void {
    backend.drain = { dials: strayDials(view, key, backend, listenersOf(view, backend, backend.next)), until: 0 };
  },
  noteAllDials({ view, key, backend }: Rollout): void {
    backend.drain = { dials: strayDials(view, key, backend, {}), until: 0 };
  },
  startDrain({ backend, now }: Rollout): void {
    backend.drain = { dials: backend.drain?.dials ?? [], until: now + drainLimit(backend) + DRAIN_MARGIN };
  },
  recordFailure({ view, key, backend, events }: Rollout, from: string): void {
    backend.drain = undefined;
    backend.failure = (from === 'fetching' && fetchFailure(view, key, backend)) || failureOf(view, backend);
    events.push({ reason: 'RolloutFailed', message: backend.failure?.message ?? 'it failed', warning: true });
  },
};

/** Only what the rollout changes can fail it: a container that it leaves alone may be what it is to repair around. */
export function failureOf(view: View, { node, good, next }: Backend): Backend['failure'] {
  for (const [name, { shape }] of Object.entries(next?.containers ?? {})) {
    if (equal(shape, good?.containers[name]?.shape)) continue;
    const { state, reason, message, facts } = shapeStatus(view, node, shape);
    if (!['failed', 'refused', 'conflict'].includes(state) || isDiskFull({ reason, message })) continue;
    return { message: `${name} on ${node}: ${message ?? reason ?? state}`, shape: shape.id, logs: facts?.logs };
  }
  return undefined;
}
