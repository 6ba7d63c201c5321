import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export interface ReleaseFacts {
  wanted: boolean;
  /** Its providers, variables and templates all resolve. */
  resolved: boolean;
  /** Something that uses it is on its way out, or has access still to be revoked. */
  used: boolean;
  /** Its containers, its install or its own access are still there. */
  remains: boolean;
}

export type ReleaseState = 'unmet' | 'bound' | 'lingering' | 'leaving' | 'gone';

export const machine = setup({
  types: { events: {} as Observed<ReleaseFacts> },
  guards: {
    wanted: ({ event }) => event.wanted,
    unwanted: ({ event }) => !event.wanted,
    resolved: ({ event }) => event.resolved,
    unresolved: ({ event }) => !event.resolved,
    unused: ({ event }) => !event.used,
    removed: ({ event }) => !event.remains,
  },
}).createMachine({
  id: 'provisions',
  initial: 'unmet',
  states: {
    unmet: {
      on: {
        observed: [
          { guard: 'unwanted', target: 'lingering' },
          { guard: 'resolved', target: 'bound' },
        ],
      },
    },
    bound: {
      on: {
        observed: [
          { guard: 'unwanted', target: 'lingering' },
          { guard: 'unresolved', target: 'unmet' },
        ],
      },
    },
    lingering: {
      on: {
        observed: [
          { guard: 'wanted', target: 'unmet' },
          { guard: 'unused', target: 'leaving' },
        ],
      },
    },
    leaving: {
      on: {
        observed: [
          { guard: 'wanted', target: 'unmet' },
          { guard: 'removed', target: 'gone' },
        ],
      },
    },
    gone: { on: { observed: { guard: 'wanted', target: 'unmet' } } },
  },
});
