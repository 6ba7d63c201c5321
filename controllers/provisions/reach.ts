import type { Reach } from '../../resources/kinds/index.ts';
import { nodeName, teamAlias } from '../../resources/names.ts';
import { settingsOf } from '../../resources/records/node.ts';
import { routesByInstance } from '../../resources/records/route.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { sharesNetwork } from './networks.ts';
import { inAssignment, own, type Subject, ReleaseError } from './subject.ts';

export interface Address {
  host: string;
  port: number;
}

/** Where a consumer finds a provision. Nothing, for one that has no endpoint. */
export function addressOf(view: View, consumer: Subject, provider: Subject, provision: string): Address | undefined {
  const name = own(provider.module.spec.provides, provision)?.endpoint;
  const endpoint = name === undefined ? undefined : provider.endpoints[name];
  if (name === undefined || !endpoint) return undefined;
  const { container, reach, machinePort } = endpoint;
  const bridged = container !== undefined && !provider.module.spec.containers[container]?.hostNetwork;
  const { inside, outside } = callsFrom(consumer, provision);
  const together = consumer.node === provider.node;
  if (together && bridged && !outside && sharesNetwork(consumer, provider, container)) {
    return { host: teamAlias(provider.id, container), port: endpoint.port };
  }
  const port = bridged ? machinePort : (machinePort ?? endpoint.port);
  if (together && !inside && port) return { host: 'localhost', port };
  if (port && (reachesMesh(reach) || (together && !bridged))) {
    return { host: nodeName(provider.node, settingsOf(view).suffix), port };
  }
  if (endpoint.label && reachesMesh(reach)) return routed(view, provider, name);
  const why = !together
    ? `it runs on ${provider.node}, and ${consumer.assignment} on ${consumer.node}`
    : outside
      ? `${consumer.assignment} runs partly on the machine itself, outside its team's network`
      : `it is in team ${provider.team}, and ${consumer.assignment} in team ${consumer.team}`;
  const needed = together && !inside && !endpoint.label ? 'machine' : 'mesh';
  throw new ReleaseError(
    'Unreachable',
    `${provider.assignment} does not reach ${consumer.assignment} with its ${provision}: ${why}.`,
    {
      fix: reachFix(provider, name, needed),
      at: own(consumer.providers, provision)
        ? inAssignment(consumer, 'providers', provision)
        : inAssignment(consumer, 'module'),
    },
  );
}

export function reachesMesh(reach: Reach): boolean {
  return reach !== 'team' && reach !== 'machine';
}

export function reachFix(provider: Subject, endpoint: string, reach: Reach): string {
  return `Set \`endpoints: {${endpoint}: {reach: ${reach}}}\` in the assignment ${provider.assignment}.`;
}

/** Whether it calls from containers on a bridge, and whether from the machine's own network. */
function callsFrom({ module: { spec, features } }: Subject, provision: string): { inside: boolean; outside: boolean } {
  const containers = Object.values(spec.containers);
  const inside = containers.some(({ hostNetwork }) => !hostNetwork);
  const migrates = Object.hasOwn(features.provisionMigrations, provision) && !spec.migrations.container;
  return {
    inside,
    outside: !inside || features.daemon || migrates || containers.some(({ hostNetwork }) => hostNetwork),
  };
}

function routed(view: View, provider: Subject, endpoint: string): Address {
  const route = view
    .find(routesByInstance, provider.key)
    .find(
      ({ value: { from, target } }) =>
        from.kind === 'Assignment' && 'endpoint' in target && target.endpoint === endpoint,
    );
  if (route?.value.names.length) return { host: route.value.internal, port: 443 };
  throw new ReleaseError(
    'RouteRefused',
    `${provider.assignment} is reached through its route "${endpoint}", which is not served.`,
    {
      waitsFor: route && { type: 'route', key: route.key },
    },
  );
}
