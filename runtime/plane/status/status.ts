import { missingReferences } from '../../../resources/kinds/references.ts';
import { placements } from '../../../resources/records/instance.ts';
import { type Problem, type Resource, resources } from '../../../resources/records/resource.ts';
import { meshSeats } from '../../../resources/records/seat.ts';
import type { Standing, Subject, Trouble } from '../../protocol/api/status.ts';
import { byGravity, trace, troubleOfProblem } from './cause.ts';
import { type ChainStatus, chainStatusOf, distinct, instanceChain, troublesOf } from './chain.ts';
import { chainsOf, instanceKeysOf, instanceParts, type Part, part } from './parts.ts';
import type { Records } from './records.ts';

/** How a subject stands. It is ready when it exists and has no trouble. */
export interface Health extends Subject {
  /** Its last good version, or its tombstone. */
  resource?: Pick<Resource, 'file' | 'deleted'>;
  /** It is in the store, or something of it remains. */
  exists: boolean;
  /** The gravest first. */
  troubles: Trouble[];
  /** False conditions that do not keep it from being ready. */
  warnings: Trouble[];
  /** It is, or leads to, an app that is to be stopped. Without trouble, that has stopped. */
  suspended: boolean;
}

/** All that the records say of one subject. */
export interface Status extends Health {
  resource?: Resource;
  chainStatuses: ChainStatus[];
  /** Opens its records when it is first asked for. */
  readonly chains: Part[][];
}

/** A problem in one file disturbs only the subjects whose names share a bucket with its own. */
const BUCKETS = 256;

export function statusOf(records: Records, subject: Subject): Status {
  const { kind, name } = subject;
  const type = kind === 'Instance' ? undefined : resources[kind];
  const stored = type && records.document<Resource>(type, name);
  const resource = stored?.value;
  const wanted = resource !== undefined && resource.deleted === undefined;
  const own: Part[] = stored ? [{ type, key: name, document: stored }] : [];
  const chainStatuses = chainStatusesOf(records, subject, resource);
  const problems = records.derive(problemsIn, bucketOf(name)).filter((it) => it.kind === kind && it.name === name);
  const troubles = distinct([
    ...problems.map(troubleOfProblem),
    ...(stored?.damaged ? troublesOf(records, own) : []),
    ...(resource ? missingReferences(records, resource) : []).map((missing) => trace(records, own[0]!, missing)),
    ...chainStatuses.flatMap((chain) => chain.troubles),
  ]).sort(byGravity);
  const exists =
    wanted || chainStatuses.length + troubles.length > 0 || (kind === 'Seat' && Object.hasOwn(meshSeats, name));
  const said = new Set(troubles.flatMap(({ chain }) => chain.map(({ condition }) => condition.message)));
  const warnings = distinct(chainStatuses.flatMap((chain) => chain.warnings)).filter(
    ({ cause }) => !said.has(cause.message),
  );
  const apps = chainStatuses.flatMap(({ suspended }) => suspended ?? []);
  const suspended = apps.length > 0 && apps.every(Boolean);
  let chains: Part[][] | undefined;
  return {
    kind,
    name,
    resource,
    exists,
    troubles,
    warnings,
    suspended,
    chainStatuses,
    get chains() {
      return (chains ??= chainsOf(records, subject));
    },
  };
}

/** Unknown is for what cannot be seen, unless it needs the operator anyway. A node's own trouble is plain to see. */
export function standingOf({ kind, exists, troubles, suspended }: Health): Standing {
  if (exists && troubles.length === 0) return suspended ? 'suspended' : 'ready';
  return kind !== 'Node' && troubles[0]?.unknownSince !== undefined ? 'unknown' : 'not ready';
}

export function isReadyNow(status: Health): boolean {
  return standingOf(status) === 'ready';
}

export function isDeleted({ resource }: Health): boolean {
  return resource?.deleted !== undefined;
}

function chainStatusesOf(records: Records, { kind, name }: Subject, resource: Resource | undefined): ChainStatus[] {
  if (kind === 'Instance') return [records.derive(instanceChain, name) ?? []].flat();
  if (kind !== 'Assignment')
    return chainsOf(records, { kind, name }).map((chain) => chainStatusOf(records, chain, resource));
  const placement = part(records, placements, name, resource !== undefined && resource.deleted === undefined);
  return [
    ...(placement.length > 0 ? [chainStatusOf(records, placement, resource)] : []),
    ...instanceKeysOf(records, name).flatMap((key) => {
      const chain = records.derive(instanceChain, key);
      const isBehind = resource && (chain?.observedGeneration ?? Infinity) < resource.generation;
      return isBehind ? chainStatusOf(records, instanceParts(records, key), resource) : (chain ?? []);
    }),
  ];
}

function problemsIn(records: Records, bucket: string): Problem[] {
  return records.store?.problems.filter(({ name }) => name !== undefined && bucketOf(name) === bucket) ?? [];
}

function bucketOf(name: string): string {
  let sum = 0;
  for (let at = 0; at < name.length; at++) sum = (sum * 31 + name.charCodeAt(at)) % BUCKETS;
  return String(sum);
}
