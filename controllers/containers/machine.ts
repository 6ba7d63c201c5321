import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export interface Facts {
  /** Suspended, or leaving. */
  unwanted: boolean;
  /** A cleared release asks for something that has not been tried. */
  changed: boolean;
  /** A migration needs the data to itself. */
  halt: boolean;
  /** No other instance of the assignment is rolling out, or has failed to. */
  free: boolean;
  /** The images are there that the successors of routed, exclusive containers need. */
  fetched: boolean;
  /** One of those images cannot be had. */
  unfetchable: boolean;
  /** The proxy sends no request to an address that such a successor will take over. */
  closed: boolean;
  /** The containers that are being rolled out have all been read back, and are healthy. */
  healthy: boolean;
  /** One of them has failed. */
  broken: boolean;
  /** There are last good containers, and neither a migration nor a newer image has changed their data since. */
  canGoBack: boolean;
  /** The proxy may still send new requests to a container that is to go. */
  routed: boolean;
  /** Requests may still be under way to one. */
  busy: boolean;
}

const when = <const Guard, const Target>(guard: Guard, target: Target) => ({ guard, target });
const stop = when('unwanted', 'withdrawing');
const halt = when('mustHalt', 'halted');
const begin = when('changed', 'fetching');
const goBack = when('mustGoBack', 'rolledBack');
const succeed = when('healthy', 'switching');

/** Removal is no state of its own: what a state does not declare goes, and `running` is ready once it has gone. */
export const rolloutMachine = setup({
  types: { events: {} as Observed<Facts> },
  guards: {
    unwanted: ({ event }) => event.unwanted,
    wanted: ({ event }) => !event.unwanted,
    changed: ({ event }) => event.changed,
    unchanged: ({ event }) => !event.changed && !event.halt,
    itsTurn: ({ event }) => event.changed && event.free,
    mustHalt: ({ event }) => event.halt && event.free,
    mayResume: ({ event }) => !event.halt && (event.changed || event.canGoBack),
    fetched: ({ event }) => event.fetched,
    mustGiveUp: ({ event }) => event.unfetchable && event.canGoBack,
    closed: ({ event }) => event.closed,
    healthy: ({ event }) => event.healthy,
    broken: ({ event }) => event.broken,
    mustGoBack: ({ event }) => event.broken && event.canGoBack,
    switched: ({ event }) => !event.routed,
    drained: ({ event }) => !event.busy,
    due: ({ event }) => event.changed || event.halt,
  },
}).createMachine({
  id: 'rollout',
  initial: 'waiting',
  states: {
    waiting: { on: { observed: [stop, begin] } },
    queued: { on: { observed: [stop, halt, when('itsTurn', 'fetching'), when('unchanged', 'running')] } },
    halted: { on: { observed: [stop, when('mayResume', 'fetching')] } },
    fetching: { on: { observed: [stop, halt, when('mustGiveUp', 'rolledBack'), when('fetched', 'closing')] } },
    closing: { on: { observed: [stop, halt, begin, when('closed', 'starting')] } },
    starting: { on: { observed: [stop, halt, begin, succeed, goBack, when('broken', 'failed')] } },
    switching: { on: { observed: [stop, goBack, when('switched', 'draining')] } },
    draining: { on: { observed: [stop, goBack, when('drained', 'running')] } },
    running: { on: { observed: [stop, when('due', 'queued')] } },
    rolledBack: { on: { observed: [stop, halt, begin] } },
    failed: { on: { observed: [stop, halt, begin, succeed] } },
    withdrawing: { on: { observed: when('switched', 'emptying') } },
    emptying: { on: { observed: when('drained', 'stopped') } },
    stopped: { on: { observed: when('wanted', 'waiting') } },
  },
});
