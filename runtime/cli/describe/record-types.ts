import { authorities, certificates, issuances, trusts } from '../../../resources/records/authority.ts';
import { backends } from '../../../resources/records/backend.ts';
import { declarations, deliveries } from '../../../resources/records/declaration.ts';
import { grants, images, installs, migrationLogs } from '../../../resources/records/install.ts';
import { instances, placements, removalWindows } from '../../../resources/records/instance.ts';
import { profiles, reports, requests } from '../../../resources/records/link.ts';
import { peerings, resolutions, zones } from '../../../resources/records/network.ts';
import { names, nodes, settings } from '../../../resources/records/node.ts';
import { proxies } from '../../../resources/records/proxy.ts';
import { defineRecord, type RecordType } from '../../../resources/sdk/record.ts';
import { releases } from '../../../resources/records/release.ts';
import { resources, storeStatus } from '../../../resources/records/resource.ts';
import { routes } from '../../../resources/records/route.ts';
import { seats } from '../../../resources/records/seat.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import { appIdentities } from '../../../resources/records/identity.ts';

/** What the stages write, by rank. Listed here so that reading a status loads no controller; a test keeps it whole. */
export const stageTypes: RecordType[] = [
  ...[
    settings,
    nodes,
    authorities,
    placements,
    instances,
    removalWindows,
    seats,
    certificates,
    routes,
    appIdentities,
    names,
  ],
  ...[releases, installs, migrationLogs, grants, images, backends, proxies, trusts, zones, resolutions, peerings],
  ...[issuances, upstreams, declarations, deliveries],
];

/** All that an operator may look at. */
export const recordTypes: RecordType[] = [
  storeStatus,
  ...Object.values(resources),
  profiles,
  reports,
  requests,
  ...stageTypes,
];

/** A condition may name any type, and its name is enough to read it. */
export function typeNamed(name: string): RecordType {
  return recordTypes.find((type) => type.name === name) ?? defineRecord({ name, rank: 0, writer: 'another process' });
}
