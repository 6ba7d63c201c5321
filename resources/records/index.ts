// The registry of records. It loads no controller, so that status can be read without them.
import { KINDS, kinds } from '../kinds/index.ts';
import { defineRecord, type RecordType } from '../sdk/record.ts';
import { authorities, certificates, issuances, trusts } from './authority.ts';
import { backends } from './backend.ts';
import { declarations, deliveries } from './declaration.ts';
import { appIdentities } from './identity.ts';
import { grants, images, installs, migrationLogs } from './install.ts';
import { instances, placements, removalWindows } from './instance.ts';
import { credentials, profiles, reports, requests } from './link.ts';
import { peerings, resolutions, zones } from './network.ts';
import { names, nodes, settings } from './node.ts';
import { proxies } from './proxy.ts';
import { releases } from './release.ts';
import { resources, storeStatus } from './resource.ts';
import { routes } from './route.ts';
import { seats } from './seat.ts';
import { upstreams } from './upstream.ts';

/** What stages write. The records in a kind's `status.records` need no line here. */
const listed: RecordType[] = [
  settings,
  nodes,
  placements,
  instances,
  removalWindows,
  seats,
  authorities,
  certificates,
  routes,
  appIdentities,
  names,
  releases,
  installs,
  migrationLogs,
  grants,
  images,
  backends,
  proxies,
  issuances,
  trusts,
  upstreams,
  zones,
  resolutions,
  peerings,
  declarations,
  deliveries,
];

const written = [...new Set([...listed, ...KINDS.flatMap((kind) => kinds[kind].status?.records ?? [])])];

/** What stages write, by rank. */
export const stageTypes: RecordType[] = written.toSorted((a, b) => a.rank - b.rank);

/** Those whose shapes are merged into each node's declaration. */
export const declaringTypes: RecordType[] = written.filter(({ declaresShapes }) => declaresShapes);

/** The processes that run stages: `link`, and the controllers. */
export const stageWriters: string[] = [...new Set(written.map(({ writer }) => writer))];

/** All that an operator may look at. */
export const recordTypes: RecordType[] = [
  storeStatus,
  ...Object.values(resources),
  profiles,
  reports,
  requests,
  ...stageTypes,
];

export function typesWrittenBy(writer: string): RecordType[] {
  return [...recordTypes, credentials].filter((type) => type.writer === writer);
}

/** By its stored name. A condition may name any type, and its name is enough to read it. */
export function typeNamed(name: string): RecordType {
  return recordTypes.find((type) => type.name === name) ?? defineRecord({ name, rank: 0, writer: 'another process' });
}

/** The type that a word on the command line means: its title or stored name, singular or plural, in any case. */
export function recordTypeOf(word: string): RecordType | undefined {
  const lower = word.toLowerCase();
  const forms = (name: string): string[] => [name, `${name}s`, name.replace(/y$/, 'ies')];
  return recordTypes.find(({ name, title }) => [name, title.toLowerCase()].flatMap(forms).includes(lower));
}

/** `TYPE/KEY` as it is shown to people, from the same with the stored name. */
export function recordLabel(ref: string): string {
  return ref.replace(/^[^/]+/, (name) => typeNamed(name).title);
}
