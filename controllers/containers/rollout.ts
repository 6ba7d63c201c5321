import { equal } from '../../resources/digest.ts';
import { advance } from '../../resources/sdk/machine.ts';
import { type Backend, type BackendState, type ContainerSet, membersOf } from '../../resources/records/backend.ts';
import type { RecordEvent } from '../../resources/sdk/record.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { endangersData } from './data.ts';
import { DRAIN_MARGIN, drainAction, drainLimit } from './drain.ts';
import { hasData, isReplacedInPlace } from './exclusive.ts';
import { fetchActions, fetchFailure, isDiskFull } from './fetch.ts';
import { shapesOf } from './container-set.ts';
import { listenersIn, listenersOf, strayDials } from './listeners.ts';
import { type Facts, rolloutMachine } from './machine.ts';
import { awaySince, blockerOf } from './turns.ts';

export interface Situation {
  view: View;
  key: string;
  now: number;
  unwanted: boolean;
  /** Absent while the newest release has not been cleared. */
  wanted?: ContainerSet;
  migrated?: string;
  halt: boolean;
  /** A provider keeps data for it. */
  bound: boolean;
  /** The instance that it waits for, to hear what an image's name means. */
  resolver?: string;
}

export interface Rollout {
  state: BackendState;
  backend: Backend;
  events: Omit<RecordEvent, 'at'>[];
}

const RESTING: BackendState[] = ['running', 'queued'];
const ENDED: unknown[] = ['ready', 'failed', 'refused'];
const EMPTY: BackendState[] = ['waiting', 'halted', 'withdrawing', 'emptying', 'stopped'];

/** Steps the machine until it rests. Entering a state changes what the facts are about, so they are then taken anew. */
export function roll(situation: Situation, from: BackendState, last: Backend): Rollout {
  const { wanted } = situation;
  const rollout: Rollout = { state: from, backend: { ...last }, events: [] };
  for (let steps = 0; steps < 12; steps++) {
    const { state, backend } = rollout;
    if (wanted && state === 'fetching') backend.next = wanted;
    if (wanted && RESTING.includes(state) && equal(wanted.containers, backend.good?.containers)) backend.good = wanted;
    const to = advance<typeof rolloutMachine, BackendState>(rolloutMachine, state, observe(situation, state, backend));
    if (to === state) return rollout;
    enter(situation, to, rollout);
  }
  throw new Error('the rollout does not come to rest');
}

function observe(situation: Situation, state: BackendState, backend: Backend): Facts {
  const { view, key, now, unwanted, wanted, migrated } = situation;
  const { node, good, next, drain } = backend;
  const finishing = state === 'switching' || state === 'draining';
  const halt = situation.halt && !finishing && [...membersOf(good), ...membersOf(next)].some(hasData);
  const tried = EMPTY.includes(state) ? undefined : (next ?? good);
  const changed = !unwanted && !halt && !finishing && wanted !== undefined && wanted.revision !== tried?.revision;
  const judged = next !== undefined && !changed && !unwanted;
  const stopping = unwanted || state === 'withdrawing';
  const preparing = judged && (state === 'fetching' || state === 'closing');
  // A node that is away is told all at once, so that it catches up in one step.
  const hurried = (stopping || preparing) && view.derive(awaySince, node) !== undefined;
  const leadsBeyond = (staying: Backend['addresses']) => !hurried && strayDials(view, key, backend, staying).length > 0;
  const closed = preparing && !leadsBeyond(listenersIn(view, 'closing', backend));
  const seen = (shape: Shape | undefined) => shape && shapeStatus(view, node, shape).state;
  const unfetched = preparing ? fetchFailure(view, key, backend) : undefined;
  const noRoom = unfetched !== undefined && isDiskFull(unfetched);
  const ended = preparing && !noRoom && fetchActions(key, backend).every((it) => ENDED.includes(seen(it)));
  const draining = drain && (state === 'draining' || state === 'emptying');
  const drained = draining && (now >= drain.until || seen(drainAction(key, backend)) === 'ready');
  return {
    unwanted,
    changed,
    halt,
    free: !RESTING.includes(state) || ((changed || halt) && !blockerOf(view, key, backend, now)),
    fetched: ended || (closed && hostFetches(backend)),
    unfetchable: unfetched !== undefined && !noRoom,
    closed,
    healthy: judged && shapesOf(next).every((shape) => seen(shape) === 'ready'),
    broken: judged && failureOf(view, backend) !== undefined,
    canGoBack:
      good !== undefined && good.migrated === (migrated ?? next?.migrated) && !endangersData(backend, situation.bound),
    routed: stopping ? leadsBeyond({}) : judged && leadsBeyond(listenersOf(view, backend, next)),
    busy: drain !== undefined && !drained && !hurried,
  };
}

function enter({ view, key, now, wanted }: Situation, state: BackendState, rollout: Rollout): void {
  const { backend, events, state: from } = rollout;
  const { drain } = backend;
  rollout.state = state;
  backend.drain = undefined;
  switch (state) {
    case 'fetching':
      Object.assign(backend, { next: wanted ?? backend.good, failure: undefined });
      break;
    case 'halted':
      Object.assign(backend, { next: undefined, failure: undefined });
      break;
    case 'switching':
    case 'withdrawing': {
      const staying = state === 'switching' ? listenersOf(view, backend, backend.next) : {};
      backend.drain = { dials: strayDials(view, key, backend, staying), until: 0 };
      break;
    }
    case 'draining':
    case 'emptying':
      backend.drain = { dials: drain?.dials ?? [], until: now + drainLimit(backend) + DRAIN_MARGIN };
      break;
    case 'running':
      Object.assign(backend, { good: backend.next ?? backend.good, next: undefined, failure: undefined });
      backend.newerImage = undefined;
      break;
    case 'rolledBack':
    case 'failed':
      backend.failure = (from === 'fetching' && fetchFailure(view, key, backend)) || failureOf(view, backend);
      events.push({ reason: 'RolloutFailed', message: backend.failure?.message ?? 'it failed', warning: true });
      break;
    case 'waiting':
    case 'stopped':
      Object.assign(backend, { good: undefined, next: undefined, failure: undefined, newerImage: undefined });
      break;
    case 'queued':
    case 'closing':
    case 'starting':
      break;
  }
}

/** Under one name, the host itself stops nothing before the successor's image is there. */
function hostFetches({ good, next }: Backend): boolean {
  const keepsName = (name: string): boolean => next?.containers[name]?.shape.id === good?.containers[name]?.shape.id;
  const replaced = Object.keys(good?.containers ?? {}).filter((name) => isReplacedInPlace(good, next, name));
  return replaced.every(keepsName) && !shapesOf(next).some(({ once }) => once);
}

/** Only what the rollout changes can fail it: a container that it leaves alone may be what it is to repair around. */
function failureOf(view: View, { node, good, next }: Backend): Backend['failure'] {
  for (const [name, { shape }] of Object.entries(next?.containers ?? {})) {
    if (equal(shape, good?.containers[name]?.shape)) continue;
    const { state, reason, message, facts } = shapeStatus(view, node, shape);
    if (!['failed', 'refused', 'conflict'].includes(state) || isDiskFull({ reason, message })) continue;
    return { message: `${name} on ${node}: ${message ?? reason ?? state}`, shape: shape.id, logs: facts?.logs };
  }
  return undefined;
}
