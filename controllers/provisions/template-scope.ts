// What templates see. Each part is read only when a template asks for it, so only that template depends on it.
import { Drop } from 'liquidjs';
import { nodeName } from '../../resources/names.ts';
import { active, instances } from '../../resources/records/instance.ts';
import { type Node, nodes, settingsOf } from '../../resources/records/node.ts';
import { routesByInstance } from '../../resources/records/route.ts';
import { holderOf } from '../../resources/records/seat.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';
import { type Subject, ReleaseError } from './subject.ts';

export type Getters = Record<string, () => unknown>;

export function lazy(getters: Getters): Record<string, unknown> {
  const properties = Object.entries(getters).map(([name, get]) => [name, { get, enumerable: true }]);
  return Object.defineProperties({}, Object.fromEntries(properties));
}

export function meshScope(view: View, subject: Subject): Getters {
  return {
    node: () => view.derive(nodeFields, subject.node),
    nodes: () => view.derive(allNodes),
    mesh: () => ({ name: settingsOf(view).name, suffix: settingsOf(view).suffix, network: settingsOf(view).network }),
    assignment: () => ({ name: subject.assignment, id: subject.id, team: subject.team, selection: subject.selection }),
    endpoints: () => subject.endpoints,
    routes: () => routeFields(view, subject),
    seats: () => new Lookup((name) => seatFields(view, name, subject.node)),
    modules: () => new Lookup((name) => view.find(instancesByModule, `${name}.${subject.node}`).length > 0),
  };
}

export function nodeFields(view: View, name: string): Record<string, unknown> | undefined {
  const node = view.get(nodes, name);
  return node && { ...placeOf(view, node), arch: node.facts?.arch, os: node.facts?.os.family };
}

function placeOf(view: View, { name, address, labels, spec }: Node): Record<string, unknown> {
  const { values, publicDomain, endpoint, site } = spec;
  return { name, host: nodeName(name, settingsOf(view).suffix), address, labels, values, publicDomain, endpoint, site };
}

function allNodes(view: View): unknown[] {
  return view.list(nodes).flatMap(({ value }) => (value.leaving ? [] : [placeOf(view, value)]));
}

function seatFields(view: View, name: string, on: string): unknown {
  const holder = holderOf(view, name) ?? holderOf(view, name, on);
  const node = holder && view.derive(nodeFields, holder.node);
  return holder && { assignment: holder.assignment, node: holder.node, host: node?.host, address: node?.address };
}

function routeFields(view: View, subject: Subject): Record<string, unknown> {
  const fieldsOf = (endpoint: string): unknown => {
    const found = view
      .find(routesByInstance, subject.key)
      .filter(({ value: { target } }) => 'endpoint' in target && target.endpoint === endpoint);
    const route = found.find(({ value }) => value.from.kind === 'Assignment') ?? found[0];
    if (!route) return undefined;
    if (route.value.names.length === 0) {
      throw new ReleaseError(
        'RouteRefused',
        `A template of ${subject.assignment} uses its route "${endpoint}", which is refused.`,
        {
          waitsFor: { type: 'route', key: route.key },
        },
      );
    }
    const name = route.value.public ?? route.value.internal;
    return { name, url: `https://${name}`, internal: route.value.internal, public: route.value.public };
  };
  return lazy(Object.fromEntries(Object.keys(subject.endpoints).map((name) => [name, () => fieldsOf(name)])));
}

class Lookup extends Drop {
  readonly #find: (name: string) => unknown;

  constructor(find: (name: string) => unknown) {
    super();
    this.#find = find;
  }

  override liquidMethodMissing(name: string | number): unknown {
    return this.#find(String(name));
  }
}

const instancesByModule = defineIndex(instances, (instance) => {
  const admission = active(instance);
  return admission ? [`${admission.moduleName}.${instance.node}`] : [];
});
