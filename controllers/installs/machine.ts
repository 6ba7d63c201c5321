import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

/** Each is about the current release, and is asked only in the state that waits for it. */
export interface InstallFacts {
  leaving: boolean;
  suspend: boolean;
  /** What it depends on is up, and its migrations are the ones that ran. */
  unblocked(): boolean;
  prepared(): boolean;
  installed(): boolean;
  built(): boolean;
  migrated(): boolean;
  started(): boolean;
}

const leave = { guard: 'leaving', target: 'removing' } as const;

/** Each release goes through it from the start. */
export const machine = setup({
  types: { events: {} as Observed<InstallFacts> },
  guards: {
    leaving: ({ event }) => event.leaving,
    back: ({ event }) => !event.leaving,
    suspend: ({ event }) => event.suspend,
    unblocked: ({ event }) => event.unblocked as unknown as boolean,
    prepared: ({ event }) => event.prepared as unknown as boolean,
    installed: ({ event }) => event.installed as unknown as boolean,
    built: ({ event }) => event.built as unknown as boolean,
    migrated: ({ event }) => event.migrated as unknown as boolean,
    started: ({ event }) => event.started as unknown as boolean,
  },
}).createMachine({
  id: 'installs',
  initial: 'waiting',
  states: {
    waiting: {
      on: { observed: [leave, { guard: 'suspend', target: 'suspended' }, { guard: 'unblocked', target: 'preparing' }] },
    },
    preparing: { on: { observed: [leave, { guard: 'prepared', target: 'installing' }] } },
    installing: { on: { observed: [leave, { guard: 'installed', target: 'building' }] } },
    building: { on: { observed: [leave, { guard: 'built', target: 'migrating' }] } },
    migrating: { on: { observed: [leave, { guard: 'migrated', target: 'starting' }] } },
    starting: { on: { observed: [leave, { guard: 'started', target: 'installed' }] } },
    installed: { on: { observed: [leave] } },
    suspended: { on: { observed: [leave] } },
    removing: { on: { observed: { guard: 'back', target: 'waiting' } } },
  },
});
