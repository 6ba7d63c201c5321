import { active, type Admission, instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { releases } from '../../../resources/records/release.ts';
import { isServed, proxiesOf, routes } from '../../../resources/records/route.ts';
import type { Records } from './records.ts';
import type { Impact } from '../../protocol/api/status.ts';

/** Who uses what, the other way round from how the records have it. */
interface Users {
  /** By a provider's instance key. */
  consumers: Map<string, string[]>;
  namesByInstance: Map<string, string[]>;
  namesByProxy: Map<string, string[]>;
}

/** What the mesh as a whole needs to know of a route that has names. */
export interface RouteNames {
  internal: string;
  names: string[];
  /** As `kind/name`. */
  from: string;
  /** Both are empty unless it is served. */
  instances: string[];
  proxies: string[];
}

/** Of the loss of a whole node, or of its containers alone. */
export function impactOf(records: Records, node: string, lost: 'node' | 'containers'): Impact {
  return records.derive(impactOfLoss, `${lost} ${node}`);
}

export function routeNames(records: Records, key: string): RouteNames | undefined {
  const route = records.value(routes, key);
  if (!route || route.names.length === 0) return undefined;
  const served = isServed(route);
  return {
    internal: route.internal,
    names: route.names.map(({ name }) => name),
    from: `${route.from.kind.toLowerCase()}/${route.from.name}`,
    instances: served && 'instance' in route.target ? [route.target.instance] : [],
    proxies: served ? proxiesOf(route) : [],
  };
}

function impactOfLoss(records: Records, loss: string): Impact {
  const [lost, node = ''] = loss.split(' ');
  const { consumers, namesByInstance, namesByProxy } = records.shared(usersIn, '');
  const apps = records.instancesOn(node).filter((key) => {
    const admitted = active(records.value(instances, key));
    if (!admitted || admitted.suspend) return false;
    return hasContainers(admitted) || (lost === 'node' && admitted.module.features.daemon);
  });
  const all = new Set(apps);
  for (const key of all) for (const consumer of consumers.get(key) ?? []) all.add(consumer);
  const assignments = (keys: string[]): string[] => keys.map((key) => splitInstanceKey(key).assignment);
  return mergeImpacts([
    {
      apps: assignments(apps),
      consumers: assignments([...all].slice(apps.length)),
      names: [
        ...[...all].flatMap((key) => namesByInstance.get(key) ?? []),
        ...((lost === 'node' && namesByProxy.get(node)) || []),
      ],
    },
  ]);
}

export function mergeImpacts(impacts: Impact[]): Impact {
  const all = (part: keyof Impact): string[] => [...new Set(impacts.flatMap((impact) => impact[part]))].sort();
  return { apps: all('apps'), consumers: all('consumers'), names: all('names') };
}

export function hasContainers({ module }: Admission): boolean {
  return Object.keys(module.spec.containers).length > 0;
}

/** The keys of the instances that one cannot work without: its providers, and what it depends on. */
export function providersOf(records: Records, key: string): string[] {
  const admitted = active(records.value(instances, key));
  if (!admitted || admitted.suspend) return [];
  const bindings = Object.values(records.value(releases, key)?.bindings ?? {});
  return [...new Set([...bindings.map(({ provider }) => provider), ...admitted.dependsOn])];
}

function usersIn(records: Records): Users {
  const users: Users = { consumers: new Map(), namesByInstance: new Map(), namesByProxy: new Map() };
  const add = (index: Map<string, string[]>, tag: string, entries: string[]): void => {
    if (index.get(tag)?.push(...entries) === undefined) index.set(tag, [...entries]);
  };
  for (const key of records.keys(instances))
    for (const provider of records.derive(providersOf, key)) add(users.consumers, provider, [key]);
  for (const key of records.keys(routes)) {
    const { names = [], instances: targets = [], proxies = [] } = records.derive(routeNames, key) ?? {};
    for (const instance of targets) add(users.namesByInstance, instance, names);
    for (const node of proxies) add(users.namesByProxy, node, names);
  }
  return users;
}
