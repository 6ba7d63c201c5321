import { digestOf } from '../../resources/digest.ts';
import { containerRole } from '../../resources/names.ts';
import { serviceNames } from '../../resources/paths.ts';
import type { Lineup } from '../../resources/records/backend.ts';
import type { Install } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import type { Release, ReleasedContainer } from '../../resources/records/release.ts';
import { isServed, routesByInstance } from '../../resources/records/route.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { ContainerShape, Health } from '../../resources/shapes/container.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { View } from '../../resources/stage.ts';

type Definition = Pick<ContainerShape, 'image' | 'mounts' | 'devices' | 'gpus' | 'ports' | 'hostNetwork'>;

const FILTER = { id: shapeId.service(serviceNames.filter) };

/** The containers of a release that its install has cleared. */
export function lineupOf(view: View, key: string, release: Release, install: Install): Lineup {
  const endpoints = Object.entries(view.get(instances, key)?.admitted?.endpoints ?? {});
  const routed = view
    .find(routesByInstance, key)
    .flatMap(({ value }) => (isServed(value) && 'endpoint' in value.target ? [value.target.endpoint] : []));
  const named = new Map(
    Object.entries(release.containers).map(([name, it]) => [name, unorderedShape(release.id, name, it, install)]),
  );
  const containers: Lineup['containers'] = {};
  for (const [name, shape] of named) {
    const { prerequisites, dependsOn, health } = release.containers[name]!;
    const own = endpoints.filter(([, { container }]) => container === name);
    const routedPorts = own.flatMap(([endpoint, { port }]) => (routed.includes(endpoint) ? [port] : []));
    const narrowed = own.some(([, it]) => it.machinePort !== undefined && (it.reach === 'mesh' || it.reach === 'lan'));
    // Such a port is open on every address, and only the filter keeps it to its reach.
    const filter = narrowed && holderOf(view, 'mesh-filter', release.node) ? [FILTER] : [];
    const first = [...prerequisites, ...dependsOn.flatMap((other) => named.get(other) ?? []), ...filter];
    const needs = first.map(({ id }) => ({ id }));
    containers[name] = {
      shape: {
        ...shape,
        health: covering(health, routedPorts),
        needs: needs.length > 0 ? needs : undefined,
      },
      prerequisites,
      ports: Object.fromEntries(own.map(([endpoint, { port }]) => [endpoint, port])),
    };
  }
  const lineup = { release: release.revision, migrated: install.migrated, containers };
  return { ...lineup, revision: digestOf(lineup).slice(0, 16) };
}

/** Two of it cannot run side by side. A folder of the machine that it may write counts as data. */
export function isExclusive({ mounts = [], devices = [], gpus, ports = [], hostNetwork }: Definition): boolean {
  const writes = mounts.some(({ data, readOnly }) => data || !readOnly);
  return writes || devices.length > 0 || gpus !== undefined || ports.length > 0 || hostNetwork === true;
}

export function hasData({ mounts = [] }: Definition): boolean {
  return mounts.some(({ data }) => data);
}

/** Whether a last good container stops before what `next` has in its place starts. */
export function isReplacedInPlace(good: Lineup | undefined, next: Lineup | undefined, name: string): boolean {
  const [last, successor] = [good, next].map((lineup) => lineup?.containers[name]?.shape);
  if (!next || !last || !isExclusive(last)) return false;
  return !successor || definitionOf(successor) !== definitionOf(last);
}

export function shapesOf(lineup: Lineup | undefined): ContainerShape[] {
  return Object.values(lineup?.containers ?? {}).map(({ shape }) => shape);
}

function unorderedShape(id: string, container: string, released: ReleasedContainer, install: Install): ContainerShape {
  const { run, build, ports } = released;
  const definition = {
    ...run,
    type: 'container' as const,
    role: containerRole(id, container),
    image: build ? (install.images[build] ?? '') : run.image,
    ports: ports.length > 0 ? ports : undefined,
  };
  // An id has no underscore, so no two roles make one name.
  const name = ['mesh', id, container, ...(isExclusive(definition) ? [] : [definitionOf(definition)])].join('_');
  return { ...definition, id: shapeId.container(name), name };
}

/** Of all that makes the host create a container anew. */
function definitionOf({ id, name, needs, health, auth, ...definition }: Partial<ContainerShape>): string {
  return digestOf(definition).slice(0, 8);
}

/** Checks every routed port, or the proxy would be switched to one where nothing listens yet, or ever will. */
function covering(own: Health | undefined, ports: number[]): Health | undefined {
  const health = own ?? (ports[0] ? { tcp: ports[0] } : undefined);
  if (!health) return undefined;
  const checked = 'http' in health ? health.port : 'tcp' in health ? health.tcp : undefined;
  const listens = [...new Set(ports)].filter((port) => port !== checked);
  return listens.length > 0 ? { ...health, listens } : health;
}
