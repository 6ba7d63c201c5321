import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export type SeatState = 'vacant' | 'held' | 'handingOver';

export interface SeatFacts {
  /** The recorded holder still asks for it. Its health and its node's presence do not count. */
  holderStays: boolean;
  /** Somebody other than the recorded holder asks for it. */
  wanted: boolean;
}

export const machine = setup({
  types: { events: {} as Observed<SeatFacts> },
  guards: {
    wanted: ({ event }) => event.wanted,
    passedOn: ({ event }) => !event.holderStays && event.wanted,
    givenUp: ({ event }) => !event.holderStays && !event.wanted,
    taken: ({ event }) => event.holderStays,
  },
}).createMachine({
  id: 'seats',
  initial: 'vacant',
  states: {
    vacant: {
      on: {
        observed: [
          { guard: 'taken', target: 'held' },
          { guard: 'wanted', target: 'handingOver' },
        ],
      },
    },
    held: {
      on: {
        observed: [
          { guard: 'passedOn', target: 'handingOver' },
          { guard: 'givenUp', target: 'vacant' },
        ],
      },
    },
    handingOver: {
      on: {
        observed: [
          { guard: 'taken', target: 'held' },
          { guard: 'givenUp', target: 'vacant' },
        ],
      },
    },
  },
});
