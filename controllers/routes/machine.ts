import type { Proxy } from '../../resources/records/proxy.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import { allLoaded, awaitingCertificate, lastLoaded, type Scope, serving } from './proxy-status.ts';

export interface Facts {
  /** The authority has certified the node's key. */
  certified: boolean;
  /** Caddy runs, and has loaded the config that is declared. */
  loaded: boolean;
  /** Caddy has refused that config, or does not run. */
  faulty: boolean;
}

const caddy = ['config', 'service', 'reload'] as const;

/** A node's proxy. Routes count as served only from `serving` on, and stay so through a config that Caddy refuses. */
export const machine = setupMachine({
  types: {} as { facts: Facts; scope: Scope; value: Proxy },
  guards: {
    certified: ({ certified }) => certified,
    uncertified: ({ certified }) => !certified,
    loaded: ({ loaded }) => loaded,
    behind: ({ loaded }) => !loaded,
    faulty: ({ faulty }) => faulty,
    recovered: ({ faulty, loaded }) => loaded || !faulty,
  },
  emitters: {
    config: ({ rendered }) => rendered.files,
    service: ({ rendered }) => [rendered.service],
    reload: ({ rendered }) => [rendered.load],
  },
  values: { allLoaded, lastLoaded },
  conditions: { awaitingCertificate, serving, readBack: ({ view, node }, shapes) => unready(view, node, shapes)! },
}).createMachine({
  id: 'proxy',
  initial: 'certifying',
  states: {
    certifying: { emits: 'unchanged', ready: 'awaitingCertificate', on: { certified: 'loading' } },
    loading: {
      emits: caddy,
      publishes: 'lastLoaded',
      ready: 'readBack',
      on: { uncertified: 'certifying', loaded: 'serving', faulty: 'failing' },
    },
    serving: { emits: caddy, publishes: 'allLoaded', ready: 'serving', on: { behind: 'loading' } },
    failing: {
      emits: caddy,
      publishes: 'lastLoaded',
      ready: 'readBack',
      on: { uncertified: 'certifying', recovered: 'loading' },
    },
  },
});
