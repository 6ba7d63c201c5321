import { certificates, trusts } from '../../../resources/records/authority.ts';
import { backends } from '../../../resources/records/backend.ts';
import { declarations, deliveries } from '../../../resources/records/declaration.ts';
import { installs } from '../../../resources/records/install.ts';
import { active, instanceKey, instances, placements, splitInstanceKey } from '../../../resources/records/instance.ts';
import { peerings, resolutions } from '../../../resources/records/network.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { proxies } from '../../../resources/records/proxy.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { releases } from '../../../resources/records/release.ts';
import { isServed, routeKey, routes } from '../../../resources/records/route.ts';
import { meshSeats, seatKey, seats } from '../../../resources/records/seat.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import type { Records } from './records.ts';
import { kinds } from '../../../resources/kinds/index.ts';
import type { Subject } from '../../protocol/api/status.ts';

/** One record of a subject. Without a document, it should exist and does not yet. */
export interface Part {
  type: RecordType;
  key: string;
  document?: Document;
  /** The node that it is about. */
  node?: string;
}

/** A holder of one of these seats only brings the packages. Whether they work is in this record of its node. */
const dutyOfSeat = new Map<string, RecordType>([
  ['mesh-overlay', peerings],
  ['mesh-filter', peerings],
  ['mesh-resolver', resolutions],
  ['mesh-proxy', proxies],
]);

/** The records that a subject is made of. In each chain, a record follows from those before it. */
export function chainsOf(records: Records, { kind, name }: Subject): Part[][] {
  const resource = kind === 'Instance' ? undefined : records.resource(kind, name);
  const wanted = resource !== undefined && resource.deleted === undefined;
  const chains = (): Part[][] => {
    switch (kind) {
      case 'Mesh':
        return wanted || records.value(settings, 'mesh')?.name === name ? [part(records, settings, 'mesh', true)] : [];
      case 'Node':
        return [nodeParts(records, name, wanted)];
      case 'Assignment':
        return [
          part(records, placements, name, wanted),
          ...instanceKeysOf(records, name).map((key) => instanceParts(records, key)),
        ];
      case 'Instance':
        return [instanceParts(records, name)];
      case 'Route':
        return routeKeysOf(records, name).map((key) => routeParts(records, key, wanted));
      case 'Seat':
        return seatKeysOf(records, name).map((key) => part(records, seats, key, false));
      default:
        return [(kinds[kind].status?.records ?? []).flatMap((type) => part(records, type, name, wanted))];
    }
  };
  return chains().filter((chain) => chain.length > 0);
}

export function instanceKeysOf(records: Records, assignment: string): string[] {
  const placed = records.value(placements, assignment)?.nodes.map((node) => instanceKey(assignment, node)) ?? [];
  return [...new Set([...placed, ...records.instancesOf(assignment)])];
}

export function instanceParts(records: Records, key: string): Part[] {
  const { assignment, node } = splitInstanceKey(key);
  const instance = records.document(instances, key);
  const running = active(instance?.value) !== undefined;
  const hasContainers = Object.keys(records.value(releases, key)?.containers ?? {}).length > 0;
  const routed = endpointRouteKeys(records, key).map((route) => routeParts(records, route, true));
  const held = active(instance?.value)?.seats.filter((seat) => records.value(seats, seat)?.holder?.instance === key);
  const duties = held?.flatMap((seat) => dutyOfSeat.get(seat.split('.')[0]!) ?? []);
  return [
    ...part(
      records,
      instances,
      key,
      !instance && (records.value(placements, assignment)?.nodes.includes(node) ?? false),
      node,
    ),
    ...routed.flatMap((chain) => chain.slice(0, 1)),
    ...part(records, releases, key, running, node),
    ...part(records, installs, key, running, node),
    ...part(records, backends, key, running && hasContainers, node),
    ...part(records, trusts, key, false, node),
    ...[...new Set(duties)].flatMap((type) => part(records, type, node, true, node)),
    ...routed.flatMap((chain) => chain.slice(1)),
  ];
}

export function endpointRouteKeys(records: Records, key: string): string[] {
  const { assignment, node } = splitInstanceKey(key);
  const endpoints = Object.entries(active(records.value(instances, key))?.endpoints ?? {});
  return endpoints.flatMap(([endpoint, { label }]) => (label ? [routeKey(assignment, node, endpoint)] : []));
}

/** For a Route resource, for one route's key, or for the name of an assignment that has routes. */
export function routeKeysOf(records: Records, name: string): string[] {
  if (name.includes('.')) return [name];
  const resource = records.resource('Route', name);
  if (!resource) return instanceKeysOf(records, name).flatMap((key) => endpointRouteKeys(records, key));
  const { to } = resource.spec;
  const targets =
    'node' in to ? [to.node] : instanceKeysOf(records, to.assignment).map((key) => splitInstanceKey(key).node);
  const keys = [name, ...targets.map((node) => routeKey(name, node))];
  const found = keys.filter((key) => records.document(routes, key) ?? records.document(upstreams, key));
  return found.length > 0 ? found : [name];
}

export function seatKeysOf(records: Records, name: string): string[] {
  if (name.includes('.') || meshSeats[name] === 'mesh' || records.document(seats, name)) return [name];
  return records.keys(seats).filter((key) => key.startsWith(`${name}.`));
}

function routeParts(records: Records, key: string, expected: boolean): Part[] {
  const route = records.value(routes, key);
  const node = route?.node || undefined;
  return [
    ...part(records, routes, key, expected, node),
    ...part(records, upstreams, key, route !== undefined && isServed(route), node),
  ];
}

function nodeParts(records: Records, name: string, wanted: boolean): Part[] {
  const node = records.value(nodes, name);
  const joined = node?.facts !== undefined && !node.leaving;
  const holds = (...names: string[]): boolean =>
    joined && names.some((seat) => records.value(seats, seatKey(seat, name))?.holder);
  return [
    ...part(records, nodes, name, wanted, name),
    ...part(records, certificates, name, false, name),
    ...part(records, peerings, name, holds('mesh-overlay', 'mesh-filter'), name),
    ...part(records, resolutions, name, holds('mesh-resolver'), name),
    ...part(records, proxies, name, holds('mesh-proxy'), name),
    ...part(records, declarations, name, joined, name),
    ...part(records, deliveries, name, joined, name),
  ];
}

export function part(records: Records, type: RecordType, key: string, expected: boolean, node?: string): Part[] {
  const document = records.document(type, key);
  return document || expected ? [{ type, key, document, node }] : [];
}
