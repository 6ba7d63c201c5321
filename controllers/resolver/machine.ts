import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export type ResolutionState =
  'listing' | 'blocked' | 'serving' | 'telling' | 'verifying' | 'verified' | 'restartOwed' | 'faulty';

export interface ResolutionFacts {
  /** The node holds mesh-resolver. */
  held: boolean;
  /** Something on the machine stands in the resolver's way. */
  obstructed: boolean;
  /** Our resolver has been read back and has answered. */
  answers: boolean;
  /** The machine and its runtime have been told, or there is no use in waiting for that. */
  told: boolean;
  verdict: 'none' | 'good' | 'restartOwed' | 'fault';
}

const judged = [
  { guard: 'untold', target: 'telling' },
  { guard: 'unjudged', target: 'verifying' },
  { guard: 'good', target: 'verified' },
  { guard: 'owed', target: 'restartOwed' },
  { target: 'faulty' },
] as const;

/** Nothing is pointed at the resolver before `telling`, and no later trouble takes that back. */
export const resolutionMachine = setup({
  types: { events: {} as Observed<ResolutionFacts> },
  guards: {
    vacant: ({ event }) => !event.held,
    obstructed: ({ event }) => event.held && event.obstructed,
    clear: ({ event }) => event.held && !event.obstructed,
    answers: ({ event }) => event.answers,
    told: ({ event }) => event.told,
    untold: ({ event }) => !event.told,
    unjudged: ({ event }) => event.verdict === 'none',
    good: ({ event }) => event.verdict === 'good',
    owed: ({ event }) => event.verdict === 'restartOwed',
  },
}).createMachine({
  id: 'resolution',
  initial: 'listing',
  states: {
    listing: {
      on: {
        observed: [
          { guard: 'obstructed', target: 'blocked' },
          { guard: 'clear', target: 'serving' },
        ],
      },
    },
    blocked: {
      on: {
        observed: [
          { guard: 'vacant', target: 'listing' },
          { guard: 'clear', target: 'serving' },
        ],
      },
    },
    serving: {
      on: {
        observed: [
          { guard: 'vacant', target: 'listing' },
          { guard: 'obstructed', target: 'blocked' },
          { guard: 'answers', target: 'telling' },
        ],
      },
    },
    telling: {
      on: {
        observed: [
          { guard: 'vacant', target: 'listing' },
          { guard: 'told', target: 'verifying' },
        ],
      },
    },
    verifying: { on: { observed: [{ guard: 'vacant', target: 'listing' }, ...judged] } },
    verified: { on: { observed: [{ guard: 'vacant', target: 'listing' }, ...judged] } },
    restartOwed: { on: { observed: [{ guard: 'vacant', target: 'listing' }, ...judged] } },
    faulty: { on: { observed: [{ guard: 'vacant', target: 'listing' }, ...judged] } },
  },
});
