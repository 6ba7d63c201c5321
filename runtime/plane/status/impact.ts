import { active, type Admission, instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { releases } from '../../../resources/records/release.ts';
import { isServed, proxiesOf, routes } from '../../../resources/records/route.ts';
import type { Records } from './records.ts';
import { some } from '../../platform/words.ts';

/** What may be down because of one cause. */
export interface Impact {
  apps: string[];
  consumers: string[];
  names: string[];
}

/** Who uses what, the other way round from how the records have it. */
interface Users {
  /** By a provider's instance key. */
  consumers: Map<string, string[]>;
  namesByInstance: Map<string, string[]>;
  namesByProxy: Map<string, string[]>;
  impacts: Map<string, Impact>;
}

const known = new WeakMap<Records, Users>();

/** Of the loss of a whole node, or of its containers alone. */
export function impactOf(records: Records, node: string, lost: 'node' | 'containers'): Impact {
  const { consumers, namesByInstance, namesByProxy, impacts } = usersIn(records);
  const found = impacts.get(`${lost} ${node}`);
  if (found) return found;
  const apps = records.instancesOn(node).filter((key) => {
    const admitted = active(records.value(instances, key));
    if (!admitted || admitted.suspend) return false;
    return hasContainers(admitted) || (lost === 'node' && admitted.module.features.daemon);
  });
  const all = new Set(apps);
  for (const key of all) for (const consumer of consumers.get(key) ?? []) all.add(consumer);
  const assignments = (keys: string[]): string[] => keys.map((key) => splitInstanceKey(key).assignment);
  const impact = mergeImpacts([
    {
      apps: assignments(apps),
      consumers: assignments([...all].slice(apps.length)),
      names: [
        ...[...all].flatMap((key) => namesByInstance.get(key) ?? []),
        ...((lost === 'node' && namesByProxy.get(node)) || []),
      ],
    },
  ]);
  impacts.set(`${lost} ${node}`, impact);
  return impact;
}

export function mergeImpacts(impacts: Impact[]): Impact {
  const all = (part: keyof Impact): string[] => [...new Set(impacts.flatMap((impact) => impact[part]))].sort();
  return { apps: all('apps'), consumers: all('consumers'), names: all('names') };
}

export function impactLines({ apps, consumers, names }: Impact): string[] {
  const lists = { 'Apps that may be down': apps, 'Their consumers': consumers, 'Names that may be down': names };
  return Object.entries(lists).flatMap(([title, list]) => (list.length > 0 ? [`${title}: ${some(list, 20)}`] : []));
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
  let users = known.get(records);
  if (users) return users;
  users = { consumers: new Map(), namesByInstance: new Map(), namesByProxy: new Map(), impacts: new Map() };
  const add = (index: Map<string, string[]>, tag: string, entries: string[]): void => {
    if (index.get(tag)?.push(...entries) === undefined) index.set(tag, [...entries]);
  };
  for (const key of records.keys(instances))
    for (const provider of providersOf(records, key)) add(users.consumers, provider, [key]);
  for (const { value: route } of records.list(routes)) {
    if (!route || !isServed(route)) continue;
    const names = route.names.map(({ name }) => name);
    if ('instance' in route.target) add(users.namesByInstance, route.target.instance, names);
    for (const node of proxiesOf(route)) add(users.namesByProxy, node, names);
  }
  known.set(records, users);
  return users;
}
