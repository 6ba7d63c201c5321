import type { Release } from '../../resources/records/release.ts';
import { type Condition, notReady, ready, type RecordRef } from '../../resources/sdk/conditions.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { revised } from './resolve.ts';

export interface Facts {
  wanted: boolean;
  /** Its providers, variables and templates all resolve. */
  resolved: boolean;
  /** Something that uses it is on its way out, or has access still to be revoked. */
  used: boolean;
  /** Its containers, its install or its own access are still there. */
  remains: boolean;
}

export interface Scope {
  /** The one just resolved, or else the last good one. */
  release?: Release;
  /** What its assignment says now, while it has one. */
  suspend?: boolean;
  /** Why it does not resolve. */
  problem?: Condition;
  user?: RecordRef;
  remainder?: RecordRef;
}

/** A release has no shapes: installs and containers make theirs from what it publishes. Once `leaving`, no user keeps it. */
export const machine = setupMachine({
  types: {} as { facts: Facts; scope: Scope; value: Release },
  guards: {
    wanted: ({ wanted }) => wanted,
    unwanted: ({ wanted }) => !wanted,
    resolved: ({ resolved }) => resolved,
    unresolved: ({ resolved }) => !resolved,
    unused: ({ used }) => !used,
    removed: ({ remains }) => !remains,
  },
  values: {
    newest: ({ release }) => release,
    // It can still be stopped, started and called back.
    lastGood: ({ release, suspend = false }) => release && revised({ ...release, suspend, leaving: undefined }),
    departing: ({ release }) => release && { ...release, leaving: true as const },
  },
  conditions: {
    problem: ({ problem }) => problem!,
    bound: ({ release }) => ready('Bound', summary(release!)),
    inUse: ({ release, user }) =>
      notReady('InUse', `${release?.assignment} goes after what uses it.`, { waitsFor: user }),
    leaving: ({ release, remainder }) =>
      notReady('Leaving', `${release?.assignment} is being removed from ${release?.node}.`, { waitsFor: remainder }),
  },
}).createMachine({
  id: 'release',
  initial: 'unmet',
  states: {
    unmet: { emits: [], publishes: 'lastGood', ready: 'problem', on: { unwanted: 'lingering', resolved: 'bound' } },
    bound: { emits: [], publishes: 'newest', ready: 'bound', on: { unwanted: 'lingering', unresolved: 'unmet' } },
    lingering: { emits: [], ready: 'inUse', on: { wanted: 'unmet', unused: 'leaving' } },
    leaving: { emits: [], publishes: 'departing', ready: 'leaving', on: { wanted: 'unmet', removed: 'gone' } },
    gone: { emits: 'gone' },
  },
});

function summary({ revision, bindings }: Release): string {
  const bound = Object.entries(bindings).map(([provision, { provider }]) => `, with ${provision} from ${provider}`);
  return `Release ${revision} is resolved${bound.join('')}.`;
}
