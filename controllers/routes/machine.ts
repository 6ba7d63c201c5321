import { setup } from 'xstate';
import type { Observed } from '../../resources/sdk/machine.ts';

export interface Facts {
  /** The authority has certified the node's key. */
  certified: boolean;
  /** Caddy runs, and has loaded the config that is declared. */
  loaded: boolean;
  /** Caddy has refused that config, or does not run. */
  faulty: boolean;
}

export type ProxyState = 'certifying' | 'loading' | 'serving' | 'failing';

export const proxyMachine = setup({
  types: { events: {} as Observed<Facts> },
  guards: {
    certified: ({ event }) => event.certified,
    loaded: ({ event }) => event.loaded,
    behind: ({ event }) => !event.loaded,
    faulty: ({ event }) => event.faulty && !event.loaded,
    recovered: ({ event }) => !event.faulty,
  },
}).createMachine({
  id: 'proxy',
  initial: 'certifying',
  states: {
    certifying: { on: { observed: { guard: 'certified', target: 'loading' } } },
    loading: {
      on: {
        observed: [
          { guard: 'loaded', target: 'serving' },
          { guard: 'faulty', target: 'failing' },
        ],
      },
    },
    serving: { on: { observed: { guard: 'behind', target: 'loading' } } },
    failing: { on: { observed: { guard: 'recovered', target: 'loading' } } },
  },
});
