import type { Install } from '../../resources/records/install.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { earlierRelease, earlierVersions, merged } from './earlier-release.ts';
import { conditions, values } from './install-status.ts';
import type { Progress } from './progress.ts';

/** Each is about the current release. Those from `removed` on are asked only in the state that waits for them. */
export interface Facts {
  leaving: boolean;
  suspend: boolean;
  /** Its containers are gone. */
  removed: boolean;
  /** What it depends on is up, and its migrations are the ones that ran. */
  unblocked: boolean;
  prepared: boolean;
  installed: boolean;
  built: boolean;
  migrated: boolean;
  started: boolean;
}

const leave = { leaving: 'removing' } as const;
const toFiles = ['scripts', 'packagesAndFiles'] as const;
const toStart = [...toFiles, 'migrationHooks', 'startHooks'] as const;

/** An instance's install. Each release goes through it from the start, and each state adds shapes to those before it. */
export const machine = setupMachine({
  types: {} as { facts: Facts; scope: Progress; value: Install },
  guards: {
    leaving: ({ leaving }) => leaving,
    back: ({ leaving }) => !leaving,
    removed: ({ removed }) => removed,
    suspend: ({ suspend }) => suspend,
    unblocked: ({ unblocked }) => unblocked,
    prepared: ({ prepared }) => prepared,
    installed: ({ installed }) => installed,
    built: ({ built }) => built,
    migrated: ({ migrated }) => migrated,
    started: ({ started }) => started,
  },
  emitters: {
    // What an earlier release declared stays beside what the new one has come to, so that it keeps running meanwhile.
    earlier: (progress) => earlierRelease(progress.before, { stopped: progress.halt() }),
    earlierStopped: ({ before }) => earlierRelease(before, { stopped: true }),
    scripts: ({ plan }) => plan.preparing,
    packagesAndFiles: ({ plan }) => plan.installing,
    fetches: ({ fetches }) => fetches,
    migrationHooks: ({ plan }) => plan.migrating,
    migration: ({ turn }) => turn?.shapes ?? [],
    startHooks: ({ plan }) => plan.starting,
    programs: ({ plan }) => plan.installed,
    finalHooks: ({ plan, before, runs }) => (runs() ? plan.finally : earlierVersions(before, plan.finally)),
    // In every state, since its host is to know at all times which data it should find.
    dataFolder: ({ data }) => (data.folder ? [data.folder] : []),
  },
  merge: merged,
  values,
  conditions,
}).createMachine({
  id: 'install',
  initial: 'waiting',
  states: {
    waiting: {
      emits: ['earlier', 'dataFolder'],
      publishes: 'begun',
      ready: 'awaited',
      on: { ...leave, suspend: 'suspended', unblocked: 'preparing' },
    },
    preparing: {
      emits: ['earlier', 'scripts', 'dataFolder'],
      publishes: 'begun',
      ready: 'awaited',
      on: { ...leave, prepared: 'installing' },
    },
    installing: {
      emits: ['earlier', ...toFiles, 'dataFolder'],
      publishes: 'begun',
      ready: 'awaited',
      on: { ...leave, installed: 'building' },
    },
    building: {
      emits: ['earlier', ...toFiles, 'dataFolder', 'fetches'],
      publishes: 'withBuilds',
      ready: 'awaited',
      on: { ...leave, built: 'migrating' },
    },
    migrating: {
      emits: ['earlier', ...toFiles, 'migrationHooks', 'migration', 'dataFolder'],
      publishes: 'withBuilds',
      ready: 'awaited',
      on: { ...leave, migrated: 'starting' },
    },
    starting: {
      emits: ['earlier', ...toStart, 'dataFolder'],
      publishes: 'withBuilds',
      ready: 'awaited',
      on: { ...leave, started: 'installed' },
    },
    installed: {
      emits: [...toStart, 'programs', 'finalHooks', 'dataFolder'],
      publishes: 'cleared',
      ready: 'installed',
      on: leave,
    },
    suspended: { emits: ['earlierStopped', 'dataFolder'], publishes: 'suspended', ready: 'suspended', on: leave },
    removing: { emits: 'unchanged', ready: 'removing', on: { back: 'waiting', removed: 'gone' } },
    gone: { emits: 'gone' },
  },
});
