import type { Backend } from '../../resources/records/backend.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import type { Facts } from './facts.ts';
import { actions, type Rollout } from './rollout.ts';
import { emitters } from './shapes.ts';
import { conditions } from './status.ts';
import { values } from './values.ts';

/**
 * `untried`: no containers count as tried. `resting`: it takes no turn from another instance. `preparing`: nothing has
 * been replaced yet. `finishing`: no newer release interrupts it. `draining`: it waits for requests to end.
 */
export type Tag = 'untried' | 'resting' | 'preparing' | 'finishing' | 'draining' | 'withdrawing';

const stop = { unwanted: 'withdrawing' } as const;
const interrupt = { ...stop, mustHalt: 'halted', changed: 'fetching' } as const;

/** An instance's rollout. Removal is no state of its own: what a state does not emit goes. */
export const machine = setupMachine({
  types: {} as { facts: Facts; scope: Rollout; value: Backend; tags: Tag },
  guards: {
    unwanted: ({ unwanted }) => unwanted,
    wanted: ({ unwanted }) => !unwanted,
    leaving: ({ leaving }) => leaving,
    empty: ({ empty }) => empty,
    changed: ({ changed }) => changed,
    unchanged: ({ changed, halt }) => !changed && !halt,
    due: ({ changed, halt }) => changed || halt,
    itsTurn: ({ changed, free }) => changed && free,
    mustHalt: ({ halt, free }) => halt && free,
    mayResume: ({ halt, changed, canGoBack }) => !halt && (changed || canGoBack),
    fetched: ({ fetched, changed }) => fetched && !changed,
    mustGiveUp: ({ unfetchable, canGoBack, changed }) => unfetchable && canGoBack && !changed,
    closed: ({ closed }) => closed,
    healthy: ({ healthy }) => healthy,
    broken: ({ broken }) => broken,
    mustGoBack: ({ broken, canGoBack }) => broken && canGoBack,
    switched: ({ routed }) => !routed,
    drained: ({ busy }) => !busy,
  },
  actions,
  emitters,
  values,
  conditions,
}).createMachine({
  id: 'rollout',
  initial: 'waiting',
  states: {
    waiting: {
      tags: ['untried'],
      entry: 'forget',
      emits: ['noContainers', 'images'],
      publishes: 'idle',
      ready: 'uncleared',
      on: { ...stop, changed: 'fetching' },
    },
    queued: {
      tags: ['resting'],
      emits: ['lastGood', 'images'],
      publishes: 'idle',
      ready: 'queued',
      on: { ...stop, mustHalt: 'halted', itsTurn: 'fetching', unchanged: 'running' },
    },
    halted: {
      tags: ['untried'],
      entry: 'abandonNext',
      emits: ['lastGoodWithoutData', 'images'],
      publishes: 'halted',
      ready: 'migrating',
      on: { ...stop, mayResume: 'fetching' },
    },
    fetching: {
      tags: ['preparing'],
      entry: 'begin',
      emits: ['asDeclared', 'fetch', 'images'],
      publishes: 'fetching',
      ready: 'fetching',
      on: { ...stop, mustHalt: 'halted', mustGiveUp: 'rolledBack', fetched: 'closing' },
    },
    closing: {
      tags: ['preparing'],
      emits: ['asDeclared', 'images'],
      publishes: 'closing',
      ready: 'closing',
      on: { ...interrupt, closed: 'starting' },
    },
    starting: {
      emits: ['nextInOrder', 'images'],
      publishes: 'starting',
      ready: 'starting',
      on: { ...interrupt, healthy: 'switching', mustGoBack: 'rolledBack', broken: 'failed' },
    },
    switching: {
      tags: ['finishing'],
      entry: 'noteOldDials',
      emits: ['next', 'images'],
      publishes: 'switched',
      ready: 'switching',
      on: { ...stop, mustGoBack: 'rolledBack', switched: 'draining' },
    },
    draining: {
      tags: ['finishing', 'draining'],
      entry: 'startDrain',
      emits: ['next', 'drain', 'images'],
      publishes: 'switched',
      ready: 'draining',
      on: { ...stop, mustGoBack: 'rolledBack', drained: 'running' },
    },
    running: {
      tags: ['resting'],
      entry: 'promoteNext',
      emits: ['lastGood', 'imagesInUse'],
      publishes: 'idle',
      ready: 'running',
      on: { ...stop, due: 'queued', empty: 'gone' },
    },
    rolledBack: {
      entry: 'recordFailure',
      emits: ['lastGood', 'images'],
      publishes: 'rolledBack',
      ready: 'rolledBack',
      on: interrupt,
    },
    failed: {
      entry: 'recordFailure',
      emits: ['nextInOrder', 'images'],
      publishes: 'failed',
      ready: 'failed',
      on: { ...interrupt, healthy: 'switching' },
    },
    withdrawing: {
      tags: ['untried', 'withdrawing'],
      entry: 'noteAllDials',
      emits: ['asDeclared', 'images'],
      publishes: 'withdrawn',
      ready: 'closing',
      on: { switched: 'emptying' },
    },
    emptying: {
      tags: ['untried', 'draining'],
      entry: 'startDrain',
      emits: ['asDeclared', 'drain', 'images'],
      publishes: 'withdrawn',
      ready: 'draining',
      on: { drained: 'stopped' },
    },
    stopped: {
      tags: ['untried'],
      entry: 'forget',
      emits: ['noContainers', 'images'],
      publishes: 'idle',
      ready: 'suspended',
      on: { wanted: 'waiting', leaving: 'gone' },
    },
    gone: { emits: 'gone' },
  },
});
