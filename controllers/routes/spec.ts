import type { FieldRef } from '../../resources/sdk/conditions.ts';
import type { Reach, RouteSpec } from '../../resources/kinds/index.ts';
import {
  active,
  type Admission,
  instanceKey,
  instances,
  instancesByAssignment,
  splitInstanceKey,
} from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { resources, wanted } from '../../resources/records/resource.ts';
import { type Route, routeKey } from '../../resources/records/route.ts';
import type { Source, View } from '../../resources/sdk/stage.ts';

/** What a resource asks of one route, in the same terms for an Assignment's endpoint and for a Route. */
export interface ResolvedRoute extends Pick<Route, 'from' | 'node' | 'target' | 'healthPath'> {
  label: string;
  reach: Reach;
  hosts: string[];
  secret?: string;
  /** Where one of its fields is written. */
  at(...path: (string | number)[]): FieldRef;
}

export const routeSources: Source[] = [
  { type: instances, keys: endpointKeys },
  { type: resources.Route, keys: resourceKeys },
];

/** Nothing if the key is no longer asked for. */
export function resolveRoute(view: View, key: string): ResolvedRoute | undefined {
  const [name = '', node, ...rest] = key.split('.');
  if (node === undefined || !isPresent(view, node)) return undefined;
  return rest.length > 0 ? fromEndpoint(view, name, node, rest.join('.')) : fromResource(view, name, node);
}

/** The nodes on which something answers for a Route. */
export function targetNodes(view: View, { to }: RouteSpec): string[] {
  if ('node' in to) return isPresent(view, to.node) ? [to.node] : [];
  return view
    .find(instancesByAssignment, to.assignment)
    .flatMap(({ value }) => (Object.hasOwn(active(value)?.endpoints ?? {}, to.endpoint) ? [value.node] : []));
}

function endpointKeys(key: string, view: View): string[] {
  const { assignment, node } = splitInstanceKey(key);
  const endpoints = Object.entries(active(view.get(instances, key))?.endpoints ?? {});
  return endpoints.flatMap(([name, { label }]) => (label ? [routeKey(assignment, node, name)] : []));
}

function resourceKeys(name: string, view: View): string[] {
  const spec = wanted(view, 'Route', name)?.spec;
  if (!spec) return [];
  const targets = targetNodes(view, spec);
  return targets.length > 0 ? targets.map((node) => routeKey(name, node)) : [name];
}

function isPresent(view: View, name: string): boolean {
  const node = view.get(nodes, name);
  return node !== undefined && !node.leaving;
}

function fromEndpoint(view: View, name: string, node: string, endpoint: string): ResolvedRoute | undefined {
  const instance = instanceKey(name, node);
  const admitted = active(view.get(instances, instance));
  const bound = admitted?.endpoints[endpoint];
  if (!admitted || !bound?.label) return undefined;
  return {
    from: { kind: 'Assignment', name },
    node,
    target: { instance, endpoint },
    healthPath: healthPath(admitted, endpoint),
    label: bound.label,
    reach: bound.reach,
    hosts: [],
    at: (...path) => ({ kind: 'Assignment', name, path: ['spec', 'endpoints', endpoint, ...path] }),
  };
}

function fromResource(view: View, name: string, node: string): ResolvedRoute | undefined {
  const spec = wanted(view, 'Route', name)?.spec;
  if (!spec) return undefined;
  const { to } = spec;
  const routeSpec = {
    from: { kind: 'Route', name } as const,
    node,
    label: spec.label ?? name,
    reach: spec.reach ?? 'mesh',
    hosts: spec.hosts,
    secret: typeof spec.tls === 'object' ? spec.tls.secret : undefined,
    at: (...path: (string | number)[]): FieldRef => ({ kind: 'Route', name, path: ['spec', ...path] }),
  };
  if ('node' in to) return to.node === node ? { ...routeSpec, target: { port: to.port } } : undefined;
  const instance = instanceKey(to.assignment, node);
  const admitted = active(view.get(instances, instance));
  if (!admitted || !Object.hasOwn(admitted.endpoints, to.endpoint)) return undefined;
  return { ...routeSpec, target: { instance, endpoint: to.endpoint }, healthPath: healthPath(admitted, to.endpoint) };
}

function healthPath({ endpoints, module }: Admission, endpoint: string): string | undefined {
  const { container = '', port } = endpoints[endpoint] ?? {};
  const health = module.spec.containers[container]?.health;
  return health !== 'none' && health?.port === port ? health?.http : undefined;
}
