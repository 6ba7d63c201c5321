import type { AppIdentity } from '../../resources/records/identity.ts';
import { ready } from '../../resources/sdk/conditions.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { recordRefusal, type Scope, startOver } from './identity-scope.ts';

export interface Facts {
  /** The operator has asked for a purge since the last one. */
  asked: boolean;
  /** The outcome of that request is in the record. */
  answered: boolean;
  refused: boolean;
  /** Nothing runs under the id any more, and its access is revoked. */
  closed: boolean;
  deleted: boolean;
}

/**
 * An id's data and secrets. A refused purge is answered there and then: left standing, it would fire on the day that the
 * assignment goes. Once anything may have been deleted there is no way back, and a new assignment of the id waits.
 */
export const identityMachine = setupMachine({
  types: {} as { facts: Facts; scope: Scope; value: AppIdentity },
  guards: {
    asked: ({ asked, answered }) => asked && !answered,
    withdrawn: ({ asked }) => !asked,
    refused: ({ refused }) => refused,
    closed: ({ closed }) => closed,
    deleted: ({ deleted }) => deleted,
    answered: ({ answered }) => answered,
  },
  actions: { recordRefusal, startOver },
  emitters: {
    oldCopies: ({ contents }) => contents().shapes,
    deletions: ({ purge }) => purge().shapes,
  },
  values: { contents: ({ contents }) => contents().value },
  conditions: {
    kept: ({ id, contents }) =>
      contents().unfinished ?? ready('Kept', `The data and secrets of ${id} stay until it is purged.`),
    stillOpen: ({ purge }) => purge().open!,
    undeleted: ({ purge }) => purge().undeleted!,
  },
}).createMachine({
  id: 'identity',
  initial: 'kept',
  states: {
    kept: { emits: ['oldCopies'], publishes: 'contents', ready: 'kept', on: { asked: 'closing' } },
    closing: {
      emits: 'unchanged',
      ready: 'stillOpen',
      on: { withdrawn: 'kept', refused: 'refusing', closed: 'purging' },
    },
    refusing: { entry: 'recordRefusal', emits: 'unchanged', on: { answered: 'kept' } },
    purging: { emits: ['deletions'], ready: 'undeleted', on: { deleted: 'purged' } },
    purged: { entry: 'startOver', emits: 'unchanged', on: { answered: 'kept' } },
  },
});
