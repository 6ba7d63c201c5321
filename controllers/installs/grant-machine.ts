import type { Grant } from '../../resources/records/install.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { awaitingProvider, close, provisionerRun, readBack, type Scope } from './grant-scope.ts';

export interface Facts {
  /** An install names these credentials. */
  named: boolean;
  /** A release that may be running has them. */
  wanted: boolean;
  /** The provider may still honour them. */
  open: boolean;
  /** The provider is there, and can be asked in time. */
  present: boolean;
  /** It can be asked now. */
  up: boolean;
  granted: boolean;
  revoked: boolean;
  /** A revoke has just ended. The next round begins with the next pass. */
  closed: boolean;
}

/** A consumer's access to a provider. A revoke that has begun is finished before the same user is granted again. */
export const grantMachine = setupMachine({
  types: {} as { facts: Facts; scope: Scope; value: Grant },
  guards: {
    toGrant: ({ present, up, wanted, closed }) => present && up && wanted && !closed,
    toRevoke: ({ present, up, wanted, open, closed }) => present && up && !wanted && open && !closed,
    forgotten: ({ named, open }) => !named && !open,
    absent: ({ present }) => !present,
    unwanted: ({ wanted }) => !wanted,
    granted: ({ granted }) => granted,
    revoked: ({ revoked }) => revoked,
    closed: ({ closed }) => closed,
  },
  actions: { close },
  emitters: {
    grant: (scope) => provisionerRun(scope, 'grant'),
    revoke: (scope) => provisionerRun(scope, 'revoke'),
  },
  values: {
    lastRound: ({ last }) => last,
    thisRound: ({ last, round }) => ({ ...last, round, open: true }),
  },
  conditions: { awaitingProvider, readBack },
}).createMachine({
  id: 'grant',
  initial: 'dormant',
  states: {
    dormant: {
      emits: [],
      publishes: 'lastRound',
      ready: 'awaitingProvider',
      on: { toGrant: 'granting', toRevoke: 'revoking', forgotten: 'gone' },
    },
    granting: {
      emits: ['grant'],
      publishes: 'thisRound',
      ready: 'readBack',
      on: { absent: 'dormant', unwanted: 'revoking', granted: 'granted' },
    },
    granted: {
      emits: ['grant'],
      publishes: 'thisRound',
      ready: 'readBack',
      on: { absent: 'dormant', unwanted: 'revoking' },
    },
    revoking: {
      emits: ['revoke'],
      publishes: 'thisRound',
      ready: 'readBack',
      on: { revoked: 'revoked', absent: 'dormant' },
    },
    revoked: { entry: 'close', emits: [], on: { closed: 'dormant' } },
    gone: { emits: 'gone' },
  },
});
