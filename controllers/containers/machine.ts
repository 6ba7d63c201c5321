import { setup } from 'xstate';
import type { Observed } from '../../resources/machine.ts';

export interface Facts {
  /** Suspended, or leaving. */
  unwanted: boolean;
  /** A cleared release asks for something that has not been tried. */
  changed: boolean;
  /** A migration needs the data to itself. */
  halt: boolean;
  /** No other instance of the assignment is rolling out, or has failed to. */
  free: boolean;
  /** The containers that are being rolled out have all been read back, and are healthy. */
  healthy: boolean;
  /** One of them has failed. */
  broken: boolean;
  /** There are last good containers, and no migration has run since. */
  canGoBack: boolean;
  /** The proxy may still send new requests to a container that is to go. */
  routed: boolean;
  /** Requests may still be under way to one. */
  busy: boolean;
}

const stop = { guard: 'unwanted', target: 'withdrawing' } as const;
const retry = { guard: 'changed', target: 'starting' } as const;
const halt = { guard: 'mustHalt', target: 'halted' } as const;
const goBack = { guard: 'mustGoBack', target: 'rolledBack' } as const;

/** Removal is no state of its own: what a state does not declare goes, and `running` is ready once it has gone. */
export const rolloutMachine = setup({
  types: { events: {} as Observed<Facts> },
  guards: {
    unwanted: ({ event }) => event.unwanted,
    wanted: ({ event }) => !event.unwanted,
    changed: ({ event }) => event.changed,
    unchanged: ({ event }) => !event.changed,
    mustHalt: ({ event }) => event.halt && event.free,
    mayResume: ({ event }) => !event.halt && (event.changed || event.canGoBack),
    itsTurn: ({ event }) => event.free,
    healthy: ({ event }) => event.healthy,
    broken: ({ event }) => event.broken,
    mustGoBack: ({ event }) => event.broken && event.canGoBack,
    switched: ({ event }) => !event.routed,
    drained: ({ event }) => !event.busy,
  },
}).createMachine({
  id: 'rollout',
  initial: 'waiting',
  states: {
    waiting: { on: { observed: [stop, retry] } },
    queued: {
      on: { observed: [stop, halt, { guard: 'unchanged', target: 'running' }, { guard: 'itsTurn', target: 'starting' }] },
    },
    starting: {
      on: {
        observed: [stop, halt, { guard: 'healthy', target: 'switching' }, goBack, { guard: 'broken', target: 'failed' }],
      },
    },
    switching: { on: { observed: [stop, goBack, { guard: 'switched', target: 'draining' }] } },
    draining: { on: { observed: [stop, goBack, { guard: 'drained', target: 'running' }] } },
    running: { on: { observed: [stop, halt, { guard: 'changed', target: 'queued' }] } },
    halted: { on: { observed: [stop, { guard: 'mayResume', target: 'starting' }] } },
    rolledBack: { on: { observed: [stop, halt, retry] } },
    failed: { on: { observed: [stop, halt, retry, { guard: 'healthy', target: 'switching' }] } },
    withdrawing: { on: { observed: { guard: 'switched', target: 'emptying' } } },
    emptying: { on: { observed: { guard: 'drained', target: 'stopped' } } },
    stopped: { on: { observed: { guard: 'wanted', target: 'waiting' } } },
  },
});
