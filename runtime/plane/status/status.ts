import { type Condition, notReady, readyOf } from '../../../resources/sdk/conditions.ts';
import { unansweredSince } from '../../../resources/presence.ts';
import { installs } from '../../../resources/records/install.ts';
import { instances, placements } from '../../../resources/records/instance.ts';
import { profiles } from '../../../resources/records/link.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { type Resource, resources } from '../../../resources/records/resource.ts';
import { routes } from '../../../resources/records/route.ts';
import { meshSeats } from '../../../resources/records/seat.ts';
import type { Records } from './records.ts';
import type { Subject } from './subject.ts';
import { byGravity, isUnanswered, problemOf, sentenceOf, trace, type Trouble, troubleOfProblem } from './cause.ts';
import { clockWarnings } from './clock.ts';
import { doubtsOf, isSuspended } from './evidence.ts';
import { failedJobs } from './jobs.ts';
import { chainsOf, type Part } from './parts.ts';

/** All that the records say of one subject. It is ready when it exists and has no trouble. */
export interface Status extends Subject {
  /** Its last good version, or its tombstone. */
  resource?: Resource;
  /** It is in the store, or something of it remains. */
  exists: boolean;
  chains: Part[][];
  /** The gravest first. */
  troubles: Trouble[];
  /** False conditions that do not keep it from being ready. */
  warnings: Trouble[];
  /** It is, or leads to, an app that is to be stopped. Without trouble, that has stopped. */
  suspended: boolean;
}

/** Their `Ready` says which generation of the subject's resource it is about. */
const observers = [placements, instances, nodes, settings].map(({ name }) => name);

export function statusOf(records: Records, subject: Subject): Status {
  const { kind, name } = subject;
  const stored = kind === 'Instance' ? undefined : records.document<Resource>(resources[kind], name);
  const resource = stored?.value;
  const wanted = resource !== undefined && resource.deleted === undefined;
  const chains = chainsOf(records, subject);
  const problems = records.store?.problems.filter((problem) => problem.kind === kind && problem.name === name) ?? [];
  const own: Part[][] =
    stored?.damaged && kind !== 'Instance' ? [[{ type: resources[kind], key: name, document: stored }]] : [];
  const troubles = distinct([
    ...problems.map(troubleOfProblem),
    ...[...own, ...chains].flatMap((chain) => troublesOf(records, chain, resource)),
  ]);
  const exists = wanted || chains.length + troubles.length > 0 || (kind === 'Seat' && Object.hasOwn(meshSeats, name));
  const said = new Set(troubles.flatMap(({ chain }) => chain.map(({ condition }) => condition.message)));
  const warnings = distinct(chains.flat().flatMap((part) => warningsOf(records, part))).filter(
    ({ cause }) => !said.has(cause.message),
  );
  const apps = chains.flatMap((chain) => appOf(records, chain) ?? []);
  const suspended = apps.length > 0 && apps.every((key) => isSuspended(records, key));
  return { kind, name, resource, exists, chains, troubles: troubles.sort(byGravity), warnings, suspended };
}

export type Standing = 'ready' | 'suspended' | 'unknown' | 'not ready';

/** Unknown is for what cannot be seen, unless it needs the operator anyway. A node's own trouble is plain to see. */
export function standingOf({ kind, exists, troubles, suspended }: Status): Standing {
  if (exists && troubles.length === 0) return suspended ? 'suspended' : 'ready';
  return kind !== 'Node' && troubles[0]?.unknownSince !== undefined ? 'unknown' : 'not ready';
}

export function isReadyNow(status: Status): boolean {
  return standingOf(status) === 'ready';
}

export function isDeleted({ resource }: Status): boolean {
  return resource?.deleted !== undefined;
}

/** Of a chain, the troubles of the gravest sort: what merely waits behind a fault is not worth telling. */
export function troublesOf(records: Records, chain: Part[], resource?: Resource): Trouble[] {
  let found: Trouble[] = [];
  for (const part of chain) {
    if (!part.document && found.length > 0) continue;
    const obstacle = staleness(part, resource) ?? problemOf(part) ?? lostLink(records, part);
    if (obstacle) found.push(trace(records, part, obstacle));
  }
  found.push(...doubtsOf(records, chain));
  // That a route does not answer is no news beside a fault on its way.
  const explained = found.some((trouble) => trouble.gravity !== 'progress' && !isUnanswered(trouble));
  if (explained) found = found.filter((trouble) => !isUnanswered(trouble));
  const [gravest] = found.sort(byGravity);
  return gravest?.gravity === 'progress' ? [gravest] : distinct(found.filter(({ gravity }) => gravity !== 'progress'));
}

/** The instance that a chain is about, or that its route leads to. */
function appOf(records: Records, [head]: Part[]): string | undefined {
  if (head?.type.name === instances.name) return head.document?.state === 'passed' ? undefined : head.key;
  const target = head?.type.name === routes.name ? records.value(routes, head.key)?.target : undefined;
  return target && 'instance' in target ? target.instance : undefined;
}

function staleness({ type, key, document }: Part, resource: Resource | undefined): Condition | undefined {
  const seen = readyOf(document?.conditions)?.observedGeneration;
  if (!resource || seen === undefined || seen >= resource.generation || !observers.includes(type.name))
    return undefined;
  return notReady('Pending', `the ${type.writer} process has not seen the last edit of ${key} yet`);
}

/** The roster's record follows the link's a moment later, and nobody should be told `Linked` in that moment. */
function lostLink(records: Records, { type, key }: Part): Condition | undefined {
  const lost = type.name === nodes.name && unansweredSince(records.value(profiles, key)) !== undefined;
  return lost ? notReady('Disconnected', `${key} is not connected`) : undefined;
}

function warningsOf(records: Records, part: Part): Trouble[] {
  const others = part.document?.conditions?.filter(({ type, status }) => type !== 'Ready' && status !== 'True') ?? [];
  if (part.type.name === installs.name) others.push(...failedJobs(records, part.key));
  if (part.type.name === nodes.name) others.push(...clockWarnings(records, part.key));
  return others.map((condition) => trace(records, part, condition)).filter(({ away, impact }) => !away && !impact);
}

/** One for each cause, with the longest chain that leads to it. */
function distinct(troubles: Trouble[]): Trouble[] {
  const byCause = new Map<string, Trouble>();
  for (const trouble of troubles) {
    const sentence = sentenceOf(trouble);
    if ((byCause.get(sentence)?.chain.length ?? 0) < trouble.chain.length) byCause.set(sentence, trouble);
  }
  return [...byCause.values()];
}
