import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export type PeeringState = 'idle' | 'keying' | 'blocked' | 'trying' | 'confirmed' | 'reverted';

export interface PeeringFacts {
  /** The node holds mesh-overlay or mesh-filter. */
  held: boolean;
  /** Its host has reported its profile, with a public key if it is to have a tunnel. */
  keyed: boolean;
  /** The tunnel cannot be set up as declared. The filter goes on. */
  obstructed: boolean;
  /** What became of the shapes as they are now. */
  trial: 'open' | 'confirmed' | 'reverted';
}

const interrupted = [
  { guard: 'vacant', target: 'idle' },
  { guard: 'unkeyed', target: 'keying' },
  { guard: 'obstructed', target: 'blocked' },
] as const;

export const peeringMachine = setup({
  types: { events: {} as Observed<PeeringFacts> },
  guards: {
    held: ({ event }) => event.held,
    vacant: ({ event }) => !event.held,
    unkeyed: ({ event }) => !event.keyed,
    obstructed: ({ event }) => event.obstructed,
    confirmed: ({ event }) => event.trial === 'confirmed',
    reverted: ({ event }) => event.trial === 'reverted',
    unconfirmed: ({ event }) => event.trial !== 'confirmed',
    tryingAgain: ({ event }) => event.trial !== 'reverted',
  },
}).createMachine({
  id: 'peering',
  initial: 'idle',
  states: {
    idle: { on: { observed: { guard: 'held', target: 'keying' } } },
    keying: { on: { observed: [...interrupted, { target: 'trying' }] } },
    blocked: { on: { observed: [...interrupted, { target: 'trying' }] } },
    trying: {
      on: {
        observed: [
          ...interrupted,
          { guard: 'confirmed', target: 'confirmed' },
          { guard: 'reverted', target: 'reverted' },
        ],
      },
    },
    confirmed: { on: { observed: [...interrupted, { guard: 'unconfirmed', target: 'trying' }] } },
    reverted: { on: { observed: [...interrupted, { guard: 'tryingAgain', target: 'trying' }] } },
  },
});
