import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export interface PurgeFacts {
  refused: boolean;
  /** Nothing runs under the id any more, and its access is revoked. */
  closed: boolean;
  deleted: boolean;
}

/** Stepped while a request is unanswered. Once anything may have been deleted there is no way back, and a new assignment of the id waits. */
export const purgeMachine = setup({
  types: { events: {} as Observed<PurgeFacts> },
  guards: {
    accepted: ({ event }) => !event.refused,
    refused: ({ event }) => event.refused,
    closed: ({ event }) => event.closed,
    deleted: ({ event }) => event.deleted,
  },
}).createMachine({
  id: 'vault',
  initial: 'kept',
  states: {
    kept: { on: { observed: { guard: 'accepted', target: 'closing' } } },
    closing: {
      on: {
        observed: [
          { guard: 'refused', target: 'kept' },
          { guard: 'closed', target: 'purging' },
        ],
      },
    },
    purging: { on: { observed: { guard: 'deleted', target: 'purged' } } },
    purged: {},
  },
});
