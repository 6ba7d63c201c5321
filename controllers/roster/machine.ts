import type { Node } from '../../resources/records/node.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { disconnected, invited, leaving, linked, type Scope } from './node-status.ts';

export interface Facts {
  /** Its host has linked at some time, and has not left. */
  joined: boolean;
  connected: boolean;
  /** `mesh leave` was run. */
  askedToLeave: boolean;
  /** Its Node was deleted, and that is not held. */
  deleted: boolean;
  /** It has no instance left. */
  cleared: boolean;
}

/** A node has no shapes. What it publishes as `departing` makes every other controller take its own from the machine. */
export const machine = setupMachine({
  types: {} as { facts: Facts; scope: Scope; value: Node },
  guards: {
    toLeave: ({ askedToLeave, deleted }) => askedToLeave || deleted,
    toStay: ({ askedToLeave, deleted }) => !askedToLeave && !deleted,
    joined: ({ joined }) => joined,
    unjoined: ({ joined }) => !joined,
    connected: ({ connected }) => connected,
    away: ({ connected }) => !connected,
    cleared: ({ cleared }) => cleared,
    deleted: ({ deleted }) => deleted,
  },
  values: {
    member: ({ value }) => value,
    departing: ({ value }) => value && { ...value, leaving: true as const },
  },
  conditions: { invited, linked, disconnected, leaving },
}).createMachine({
  id: 'node',
  initial: 'invited',
  states: {
    invited: { emits: [], publishes: 'member', ready: 'invited', on: { toLeave: 'leaving', joined: 'linked' } },
    linked: {
      emits: [],
      publishes: 'member',
      ready: 'linked',
      on: { toLeave: 'leaving', unjoined: 'invited', away: 'disconnected' },
    },
    disconnected: {
      emits: [],
      publishes: 'member',
      ready: 'disconnected',
      on: { toLeave: 'leaving', unjoined: 'invited', connected: 'linked' },
    },
    leaving: { emits: [], publishes: 'departing', ready: 'leaving', on: { toStay: 'invited', cleared: 'left' } },
    left: { emits: [], publishes: 'departing', ready: 'leaving', on: { toStay: 'invited', deleted: 'gone' } },
    gone: { emits: 'gone' },
  },
});
