import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export interface GrantFacts {
  /** A release that may be running has these credentials. */
  wanted: boolean;
  /** The provider may still honour them. */
  open: boolean;
  /** The provider is there, and can be asked in time. */
  present: boolean;
  /** It can be asked now. */
  up: boolean;
  granted: boolean;
  revoked: boolean;
}

const sleep = { guard: 'absent', target: 'dormant' } as const;
const revoke = { guard: 'unwanted', target: 'revoking' } as const;

/** A revoke that has begun is finished before the same user is granted again. */
export const grantMachine = setup({
  types: { events: {} as Observed<GrantFacts> },
  guards: {
    absent: ({ event }) => !event.present,
    unwanted: ({ event }) => !event.wanted,
    toGrant: ({ event }) => event.present && event.up && event.wanted,
    toRevoke: ({ event }) => event.present && event.up && !event.wanted && event.open,
    granted: ({ event }) => event.granted,
    revoked: ({ event }) => event.revoked,
  },
}).createMachine({
  id: 'grant',
  initial: 'dormant',
  states: {
    dormant: {
      on: {
        observed: [
          { guard: 'toGrant', target: 'granting' },
          { guard: 'toRevoke', target: 'revoking' },
        ],
      },
    },
    granting: { on: { observed: [sleep, revoke, { guard: 'granted', target: 'granted' }] } },
    granted: { on: { observed: [sleep, revoke] } },
    revoking: { on: { observed: [{ guard: 'revoked', target: 'revoked' }, sleep] } },
    revoked: {},
  },
});
