import { KINDS, kinds } from '../../../resources/kinds/index.ts';
import { unansweredSince } from '../../../resources/presence.ts';
import { installs } from '../../../resources/records/install.ts';
import { instances, placements } from '../../../resources/records/instance.ts';
import { profiles } from '../../../resources/records/link.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import type { Resource } from '../../../resources/records/resource.ts';
import { routes } from '../../../resources/records/route.ts';
import { type Condition, notReady, readyOf } from '../../../resources/sdk/conditions.ts';
import type { Trouble } from '../../protocol/api/status.ts';
import { sentenceOf } from '../../protocol/api/wording.ts';
import { byGravity, isUnanswered, problemOf, trace } from './cause.ts';
import { clockWarnings } from './clock.ts';
import { doubtsOf, isSuspended } from './evidence.ts';
import { imagesOf } from './images.ts';
import { failedJobs } from './jobs.ts';
import { instanceParts, type Part } from './parts.ts';
import type { Records } from './records.ts';

/** What a chain of records comes to. It is small, and holds none of them. */
export interface ChainStatus {
  /** Of its first record. */
  key: string;
  node?: string;
  observedGeneration?: number;
  /** If its first record is an instance. */
  instance?: 'placed' | 'passed';
  troubles: Trouble[];
  warnings: Trouble[];
  /** If it is, or leads to, an app: whether that is to be stopped. */
  suspended?: boolean;
  /** What it says when all is well. */
  said?: Pick<Condition, 'reason' | 'message'>;
  /** When the last of its records became what it is. */
  since?: string;
  onNode: boolean;
  images: string[];
}

/** Their `Ready` says which generation of the subject's resource it is about. */
const observers = [
  placements,
  instances,
  nodes,
  settings,
  ...KINDS.flatMap((kind) => kinds[kind].status?.records ?? []),
].map(({ name }) => name);

export function chainStatusOf(records: Records, chain: Part[], resource?: Resource): ChainStatus {
  const head = chain[0]!;
  const instance = head.type.name === instances.name ? (isPassed(head) ? 'passed' : 'placed') : undefined;
  const app = appOf(records, chain);
  const speaker = head.type.name === routes.name ? chain.at(-1) : head;
  const said = instance === 'placed' ? undefined : readyOf(speaker?.document?.conditions);
  return {
    key: head.key,
    node: head.node,
    observedGeneration: readyOf(head.document?.conditions)?.observedGeneration,
    instance,
    troubles: troublesOf(records, chain, resource),
    warnings: chain.flatMap((part) => warningsOf(records, part)),
    suspended: app === undefined ? undefined : isSuspended(records, app),
    said: said && { reason: said.reason, message: said.message },
    since: chain
      .flatMap(({ document }) => readyOf(document?.conditions)?.lastTransitionTime ?? [])
      .sort()
      .at(-1),
    onNode: chain.some(({ node }) => node !== undefined),
    images: instance === 'placed' ? imagesOf(records, head.key).map(({ image }) => image) : [],
  };
}

/** A derivation, so that a change to one instance of an assignment opens the records of no other. */
export function instanceChain(records: Records, key: string): ChainStatus | undefined {
  const chain = instanceParts(records, key);
  return chain.length > 0 ? chainStatusOf(records, chain) : undefined;
}

export function isPassed({ type, document }: Part): boolean {
  return type.name === instances.name && document?.state === 'passed';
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
export function distinct(troubles: Trouble[]): Trouble[] {
  const byCause = new Map<string, Trouble>();
  for (const trouble of troubles) {
    const sentence = sentenceOf(trouble);
    if ((byCause.get(sentence)?.chain.length ?? 0) < trouble.chain.length) byCause.set(sentence, trouble);
  }
  return [...byCause.values()];
}
