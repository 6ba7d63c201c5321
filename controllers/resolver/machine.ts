import type { Resolution } from '../../resources/records/network.ts';
import { setupMachine } from '../../resources/sdk/machine.ts';
import type { Shape } from '../../resources/shapes/shape.ts';

export interface ResolutionFacts {
  /** The node holds mesh-resolver. */
  held: boolean;
  /** Something on the machine stands in the resolver's way. */
  obstructed: boolean;
  /** dnsmasq has been read back and has answered. */
  answers: boolean;
  /** The machine and its runtime use it, or there is no use in waiting for that. */
  configured: boolean;
  /** The node has another address or runtime than at the last step. */
  changed: boolean;
  /** Docker may still give its containers a resolver that was removed. */
  handedOut: boolean;
}

/** What a node that holds the resolver can be sent. */
export interface ResolverShapes {
  dnsmasq: Shape[];
  /** Points the machine's own look-ups at dnsmasq. */
  systemResolver: Shape[];
  /** Points new containers at it. */
  runtimeDns: Shape[];
  /** The standing check, on the machine alone or from containers too. */
  check(containers: boolean): Shape[];
}

export interface ResolutionScope {
  node: string;
  /** While the node holds the resolver. `overdue`: its first container has waited in vain. */
  resolver?: { shapes: ResolverShapes; address: string; runtime: Resolution['runtime']; overdue: boolean };
  /** While Docker may hand out the one that it had. */
  removed?: { shapes: Shape[]; address: string };
}

/** A first container waits until the record is `settled`, since it keeps the DNS that it starts with. */
function published({ address, runtime }: NonNullable<ResolutionScope['resolver']>, settled: boolean): Resolution {
  return { settled: settled && runtime !== undefined, address, runtime };
}

/** Nothing is pointed at dnsmasq before it has answered, and no later trouble takes that back. */
export const resolutionMachine = setupMachine({
  types: {} as { facts: ResolutionFacts; scope: ResolutionScope; value: Resolution },
  guards: {
    vacant: ({ held }) => !held,
    obstructed: ({ held, obstructed }) => held && obstructed,
    clear: ({ held, obstructed }) => held && !obstructed,
    answers: ({ answers }) => answers,
    configured: ({ configured }) => configured,
    outdated: ({ changed, configured }) => changed && !configured,
    forgotten: ({ handedOut }) => !handedOut,
  },
  emitters: {
    dnsmasq: ({ resolver }) => resolver!.shapes.dnsmasq,
    systemResolver: ({ resolver }) => resolver!.shapes.systemResolver,
    runtimeDns: ({ resolver }) => resolver!.shapes.runtimeDns,
    machineCheck: ({ resolver }) => resolver!.shapes.check(false),
    fullCheck: ({ resolver }) => resolver!.shapes.check(true),
    removalCheck: ({ removed }) => removed!.shapes,
  },
  values: {
    none: () => ({ settled: true }),
    unsettled: ({ resolver }) => published(resolver!, resolver!.overdue),
    settled: ({ resolver }) => published(resolver!, true),
    former: ({ removed }) => ({ settled: true, former: removed!.address }),
  },
}).createMachine({
  id: 'resolution',
  initial: 'namesOnly',
  states: {
    namesOnly: { emits: [], publishes: 'none', on: { obstructed: 'blocked', clear: 'serving' } },
    blocked: { emits: 'unchanged', publishes: 'settled', on: { vacant: 'namesOnly', clear: 'serving' } },
    serving: {
      emits: ['dnsmasq'],
      publishes: 'unsettled',
      on: { vacant: 'namesOnly', obstructed: 'blocked', answers: 'configuring' },
    },
    // No container is asked yet, or a restart of Docker that is about to be made would seem owed.
    configuring: {
      emits: ['dnsmasq', 'systemResolver', 'runtimeDns', 'machineCheck'],
      publishes: 'unsettled',
      on: { vacant: 'retiring', obstructed: 'paused', configured: 'monitoring' },
    },
    monitoring: {
      emits: ['dnsmasq', 'systemResolver', 'runtimeDns', 'fullCheck'],
      publishes: 'settled',
      on: { vacant: 'retiring', obstructed: 'paused', outdated: 'configuring' },
    },
    paused: { emits: 'unchanged', publishes: 'settled', on: { vacant: 'retiring', clear: 'configuring' } },
    retiring: {
      emits: ['removalCheck'],
      publishes: 'former',
      on: { obstructed: 'blocked', clear: 'serving', forgotten: 'namesOnly' },
    },
  },
  formerly: {
    listing: 'namesOnly',
    telling: 'configuring',
    verifying: 'monitoring',
    verified: 'monitoring',
    restartOwed: 'monitoring',
    faulty: 'monitoring',
  },
});
