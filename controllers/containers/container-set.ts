import { digestOf } from '../../resources/digest.ts';
import { containerRole } from '../../resources/names.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { Backend, ContainerSet } from '../../resources/records/backend.ts';
import type { Install } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import type { Release } from '../../resources/records/release.ts';
import { isServed, routesByInstance } from '../../resources/records/route.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { ContainerShape, Health } from '../../resources/shapes/container.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { definitionOf, isExclusive } from './exclusive.ts';
import { takesPins } from './pins.ts';

const FILTER = { id: shapeId.service(serviceNames.filter) };
const [INPUTS, FOLLOWS] = ['mesh.inputs', 'mesh.follows'];

/** The containers of a release that its install has cleared. */
export function containerSetOf(
  view: View,
  key: string,
  release: Release,
  install: Install,
  last: Backend,
): ContainerSet {
  const endpoints = Object.entries(view.get(instances, key)?.admitted?.endpoints ?? {});
  const routed = view
    .find(routesByInstance, key)
    .flatMap(({ value }) => (isServed(value) && 'endpoint' in value.target ? [value.target.endpoint] : []));
  const named = namedShapes(release, install, [last.good, last.next]);
  const containers: ContainerSet['containers'] = {};
  for (const [name, shape] of named) {
    const { prerequisites, dependsOn, health, imageHealth, restartUnhealthy, data } = release.containers[name]!;
    const own = endpoints.filter(([, { container }]) => container === name);
    const routedPorts = own.flatMap(([endpoint, { port }]) => (routed.includes(endpoint) ? [port] : []));
    const served = endpoints.filter(
      ([, { container = '' }]) => (release.containers[container]?.networkOf ?? container) === name,
    );
    const narrowed = served.some(
      ([, it]) => it.machinePort !== undefined && (it.reach === 'mesh' || it.reach === 'lan'),
    );
    // Such a port is open on every address, and only the filter keeps it to its reach.
    const filter = narrowed && holderOf(view, 'mesh-filter', release.node) ? [FILTER] : [];
    const first = [...prerequisites, ...dependsOn.flatMap((other) => named.get(other) ?? []), ...filter];
    const needs = first.map(({ id }) => ({ id }));
    containers[name] = {
      shape: {
        ...shape,
        health: withPortChecks(health, routedPorts),
        // An older host does none of this, and the container runs there as it did.
        ...(view.derive(takesPins, release.node) && { imageHealth, restartUnhealthy, data }),
        needs: needs.length > 0 ? needs : undefined,
      },
      prerequisites,
      ports: Object.fromEntries(own.map(([endpoint, { port }]) => [endpoint, port])),
    };
  }
  const containerSet = { release: release.revision, migrated: install.migrated, containers };
  const inputs = Object.fromEntries(Object.entries(release.containers).map(([name, it]) => [name, it.inputs]));
  return { ...containerSet, inputs, revision: digestOf(containerSet).slice(0, 16) };
}

export function shapesOf(containerSet: ContainerSet | undefined): ContainerShape[] {
  return Object.values(containerSet?.containers ?? {}).map(({ shape }) => shape);
}

type Definition = Omit<ContainerShape, 'id' | 'name'>;

/** By container, its shape but for order and care. */
function namedShapes(
  release: Release,
  install: Install,
  earlier: (ContainerSet | undefined)[],
): Map<string, ContainerShape> {
  const definitions = new Map<string, Definition>();
  for (const [name, { run, build, ports, once, inputs }] of Object.entries(release.containers)) {
    const definition: Definition = {
      ...run,
      type: 'container',
      role: containerRole(release.id, name),
      image: build ? (install.images[build] ?? '') : run.image,
      ports: ports.length > 0 ? ports : undefined,
      once,
    };
    definitions.set(name, labelled(definition, INPUTS, inputsLabel(name, inputs, earlier)));
  }
  const shapeOf = (container: string): ContainerShape => {
    const { once, networkOf } = release.containers[container]!;
    // It runs again for each release, or is made anew with the container whose network it shares.
    const follows = once ? [...definitions.values()] : networkOf ? [definitions.get(networkOf)!] : undefined;
    const definition = {
      ...labelled(definitions.get(container)!, FOLLOWS, follows && digestOf(follows.map(definitionOf)).slice(0, 12)),
      networkOf: networkOf && shapeOf(networkOf).name,
    };
    // An id has no underscore, so no two roles make one name.
    const name = ['mesh', release.id, container, ...(isExclusive(definition) ? [] : [definitionOf(definition)])].join(
      '_',
    );
    return { ...definition, id: shapeId.container(name), name };
  };
  return new Map([...definitions.keys()].map((name) => [name, shapeOf(name)]));
}

/** A container that the first release made has no such label, and gets none until its inputs change. */
function inputsLabel(
  name: string,
  inputs: string | undefined,
  earlier: (ContainerSet | undefined)[],
): string | undefined {
  const had = earlier.filter((containerSet) => containerSet?.containers[name]);
  const same = had.find((it) => it!.inputs?.[name] === inputs) ?? had.find((it) => it!.inputs?.[name] === undefined);
  return same ? same.containers[name]!.shape.labels?.[INPUTS] : inputs;
}

function labelled(definition: Definition, label: string, value: string | undefined): Definition {
  return value ? { ...definition, labels: { ...definition.labels, [label]: value } } : definition;
}

/** Checks every routed port, or the proxy would be switched to one where nothing listens yet, or ever will. */
function withPortChecks(own: Health | undefined, ports: number[]): Health | undefined {
  const health = own ?? (ports[0] ? { tcp: ports[0] } : undefined);
  if (!health) return undefined;
  const checked = 'http' in health ? health.port : 'tcp' in health ? health.tcp : undefined;
  const listens = [...new Set(ports)].filter((port) => port !== checked);
  return listens.length > 0 ? { ...health, listens } : health;
}
