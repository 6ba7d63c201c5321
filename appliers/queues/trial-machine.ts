import { setup } from 'xstate';

export type TrialEvent =
  /** The host takes up a version. It has `failedBefore` if the inventory says so, as it does after a restart in mid-trial. */
  | { type: 'declared'; failedBefore: boolean }
  /** No shape of the group is being worked on any more. */
  | { type: 'settled' }
  /** The group has been half applied for too long. */
  | { type: 'overdue' }
  | { type: 'passed' }
  /** It has done no harm so far, but some of its shapes wait for something else. */
  | { type: 'unfinished' }
  | { type: 'failed' }
  | { type: 'saved' }
  | { type: 'diagnosed'; cutOff: boolean }
  | { type: 'retry' };

export type TrialAction =
  'markUnconfirmed' | 'startDeadline' | 'verify' | 'saveConfirmed' | 'close' | 'diagnose' | 'scheduleRetry';

/**
 * - `oldVersion`: the host keeps the last confirmed version in place, and not the declared one.
 * - `underWay`: the host is working on it. Meanwhile no other group is tried again, or blamed for a silent link.
 */
export type TrialTag = 'oldVersion' | 'underWay';

/** Named here, and carried out by `Trial`. */
const effect = (): void => undefined;

/**
 * One version of a filter, tunnel or resolver, from its arrival until it is confirmed or replaced. The inventory keeps
 * only whether it is on the machine unconfirmed, and why it failed: either way a host that starts goes to `undoing`.
 */
export const trialMachine = setup({
  types: { events: {} as TrialEvent, tags: {} as TrialTag },
  guards: {
    failedBefore: ({ event }) => event.type === 'declared' && event.failedBefore,
    cutOff: ({ event }) => event.type === 'diagnosed' && event.cutOff,
  },
  actions: {
    markUnconfirmed: effect,
    startDeadline: effect,
    verify: effect,
    saveConfirmed: effect,
    close: effect,
    diagnose: effect,
    scheduleRetry: effect,
  } satisfies Record<TrialAction, unknown>,
}).createMachine({
  id: 'trial',
  initial: 'new',
  states: {
    new: { on: { declared: [{ guard: 'failedBefore', target: 'undoing' }, { target: 'applying' }] } },
    applying: {
      description: 'Notes in the inventory that the change is unconfirmed, and applies it.',
      tags: 'underWay',
      entry: ['markUnconfirmed', 'startDeadline'],
      on: { settled: 'verifying', overdue: 'verifying' },
    },
    verifying: {
      description: 'Makes a fresh connection to the control plane and runs the probe, until both work or time is up.',
      tags: 'underWay',
      entry: 'verify',
      on: { passed: 'saving', unfinished: 'waiting', failed: 'undoing' },
    },
    waiting: {
      description: 'Leaves the harmless part in place until the rest can be applied.',
      on: { settled: 'verifying', overdue: 'verifying' },
    },
    saving: {
      description: 'Saves this version as the one to go back to.',
      tags: 'underWay',
      entry: 'saveConfirmed',
      on: { saved: 'confirmed' },
    },
    confirmed: { description: 'Reports the shapes as ready.', type: 'final', entry: 'close' },
    undoing: {
      description: 'Puts the last confirmed version back.',
      tags: ['oldVersion', 'underWay'],
      on: { settled: 'diagnosing' },
    },
    diagnosing: {
      description: 'If the control plane was silent, connects again: an answer now means that the change cut it off.',
      tags: ['oldVersion', 'underWay'],
      entry: 'diagnose',
      on: { diagnosed: [{ guard: 'cutOff', target: 'rejected' }, { target: 'reverted' }] },
    },
    reverted: {
      description: 'Keeps the old version, and tries the change again after a growing pause.',
      tags: 'oldVersion',
      entry: 'scheduleRetry',
      on: { retry: 'applying' },
    },
    rejected: {
      description: 'Keeps the old version until the change is edited, or `mesh rescue` is run.',
      tags: 'oldVersion',
    },
  },
});
