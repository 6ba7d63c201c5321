import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export interface NodeFacts {
  /** Its host has linked at some time, and has not left. */
  joined: boolean;
  connected: boolean;
  /** `mesh leave` was run, or its Node was deleted and that is not held. */
  toLeave: boolean;
  /** Nothing is left to wait for: its instances are gone, or nobody is there to remove them. */
  cleared: boolean;
}

export const machine = setup({
  types: { events: {} as Observed<NodeFacts> },
  guards: {
    toLeave: ({ event }) => event.toLeave,
    toStay: ({ event }) => !event.toLeave,
    joined: ({ event }) => event.joined,
    unjoined: ({ event }) => !event.joined,
    connected: ({ event }) => event.connected,
    away: ({ event }) => !event.connected,
    cleared: ({ event }) => event.cleared,
  },
}).createMachine({
  id: 'roster',
  initial: 'invited',
  states: {
    invited: {
      on: {
        observed: [
          { guard: 'toLeave', target: 'leaving' },
          { guard: 'joined', target: 'linked' },
        ],
      },
    },
    linked: {
      on: {
        observed: [
          { guard: 'toLeave', target: 'leaving' },
          { guard: 'unjoined', target: 'invited' },
          { guard: 'away', target: 'disconnected' },
        ],
      },
    },
    disconnected: {
      on: {
        observed: [
          { guard: 'toLeave', target: 'leaving' },
          { guard: 'unjoined', target: 'invited' },
          { guard: 'connected', target: 'linked' },
        ],
      },
    },
    leaving: {
      on: {
        observed: [
          { guard: 'toStay', target: 'invited' },
          { guard: 'cleared', target: 'left' },
        ],
      },
    },
    left: {
      on: { observed: { guard: 'toStay', target: 'invited' } },
    },
  },
});
