import { API_VERSION } from '../../../resources/kinds/index.ts';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import { instances, splitInstanceKey } from '../../../resources/records/instance.ts';
import { profiles } from '../../../resources/records/link.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { routes } from '../../../resources/records/route.ts';
import { meshSeats, seats } from '../../../resources/records/seat.ts';
import type { Records } from './records.ts';
import type { Manifest } from '../../protocol/api/status.ts';
import { conditionsOf, readyConditionOf, type Trust } from './conditions.ts';
import { definitionOf } from './definition.ts';
import { withoutSecrets } from './secrets.ts';
import { endpointRouteKeys, instanceKeysOf, routeKeysOf, seatKeysOf } from './parts.ts';
import { type Status, statusOf } from './status.ts';
import { timestamp } from '../../platform/words.ts';

/** The resource as it was written, with its status. */
export function manifestOf(records: Records, status: Status, plane: Trust): Manifest {
  const { kind, name, resource } = status;
  const { definition, subject } = definitionOf(records, status);
  const deletionTimestamp = resource?.deleted === undefined ? undefined : timestamp(resource.deleted);
  return withoutSecrets({
    apiVersion: API_VERSION,
    kind,
    metadata: { name, labels: labelsOf(records, status), generation: resource?.generation, deletionTimestamp },
    spec: resource ? (resource.written ?? {}) : kind === 'Instance' ? splitInstanceKey(name) : {},
    status: {
      observedGeneration: resource?.generation,
      ...particulars(records, status, plane),
      ...definition?.status?.fields?.(subject),
      conditions: conditionsOf(status, plane),
    },
  });
}

/** An instance has those of its assignment. */
export function labelsOf(records: Records, { kind, name, resource }: Status): Record<string, string> {
  return (
    (kind === 'Instance' ? records.resource('Assignment', splitInstanceKey(name).assignment) : resource)?.labels ?? {}
  );
}

/** The state of the last machine that an instance has reached, or of the first that is not content. */
export function instanceState({ chains: [chain = []], troubles: [trouble] }: Status): string {
  if (trouble?.unknownSince !== undefined && trouble.node === chain[0]?.node) return 'unknown';
  const stated = chain.filter(
    ({ type, document }) => document?.state && ['instance', 'release', 'install', 'backend'].includes(type.name),
  );
  const { document } =
    stated.find((part) => readyOf(part.document?.conditions)?.status !== 'True') ?? stated.at(-1) ?? {};
  return document?.state ?? 'pending';
}

export function seatScope(records: Records, name: string): string | undefined {
  const [first = name] = seatKeysOf(records, name);
  return records.value(seats, first)?.scope ?? records.resource('Seat', name)?.spec.scope ?? meshSeats[name];
}

function particulars(records: Records, status: Status, plane: Trust): object {
  const { name } = status;
  switch (status.kind) {
    case 'Mesh': {
      const { link, suffix, network } = records.value(settings, 'mesh') ?? {};
      return { link, suffix, network };
    }
    case 'Node': {
      const { state, value } = records.document(nodes, name) ?? {};
      const { connected = false, since, profile } = records.value(profiles, name) ?? {};
      return {
        state,
        address: value?.address,
        adopted: value?.adopted,
        connected,
        since: since && timestamp(since),
        profile,
      };
    }
    case 'Assignment': {
      const keys = instanceKeysOf(records, name);
      const each = keys
        .map((key) => statusOf(records, { kind: 'Instance', name: key }))
        .map((instance) => {
          const { status: ready, reason, message } = readyConditionOf(instance, plane);
          const passed = instance.chainStatuses[0]?.instance === 'passed';
          return {
            ...splitInstanceKey(instance.name),
            name: instance.name,
            state: instanceState(instance),
            ready: ready === 'True' && !passed,
            reason,
            message,
          };
        });
      return {
        instances: each,
        routes: routesAt(
          records,
          keys.flatMap((key) => endpointRouteKeys(records, key)),
        ),
      };
    }
    case 'Instance': {
      const { moduleName, module, selection, endpoints, holds } = records.value(instances, name)?.admitted ?? {};
      const routed = routesAt(records, endpointRouteKeys(records, name));
      return {
        state: instanceState(status),
        module: moduleName,
        digest: module?.digest,
        selection,
        endpoints,
        holds,
        routes: routed,
      };
    }
    case 'Module': {
      const { builtIn, base, selections = {} } = status.resource?.content ?? {};
      return { builtIn, digest: base?.digest, features: base?.features, selections: Object.keys(selections) };
    }
    case 'Seat': {
      const held = seatKeysOf(records, name).flatMap((key) => records.value(seats, key) ?? []);
      const holders = held.flatMap(({ holder }) => holder ?? []);
      const scope = seatScope(records, name);
      return {
        scope,
        holder: scope === 'mesh' || name.includes('.') ? holders[0] : undefined,
        holders,
        refused: held.flatMap(({ refused }) => refused),
      };
    }
    case 'Route': {
      const routed = routesAt(records, routeKeysOf(records, name));
      return { internal: routed[0]?.internal, public: routed[0]?.public, serving: routed[0]?.serving, routes: routed };
    }
    default:
      return {};
  }
}

function routesAt(records: Records, keys: string[]) {
  return keys.flatMap((key) => {
    const route = records.value(routes, key);
    if (!route || route.names.length === 0) return [];
    const { node, reach, serving, internal, hops, dns } = route;
    return [
      {
        key,
        node,
        reach,
        serving,
        internal,
        public: route.public,
        names: route.names.map(({ name }) => name),
        hops,
        dns,
      },
    ];
  });
}
