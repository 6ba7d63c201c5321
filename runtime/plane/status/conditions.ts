import { type Condition, notReady, ready, readyOf } from '../../../resources/sdk/conditions.ts';
import { timestamp } from '../../platform/words.ts';
import type { Plane, Trouble } from '../../protocol/api/status.ts';
import { impactLines, sentenceOf } from '../../protocol/api/wording.ts';
import { problemOf } from './cause.ts';
import { isPassed } from './chain.ts';
import type { Part } from './parts.ts';
import { isDeleted, standingOf, type Status } from './status.ts';

/** As much of the control plane's own state as bears on a status. */
export type Trust = Pick<Plane, 'late'> & Partial<Plane>;

/** A subject's `Ready` as its records have it, and what that rests on. */
export interface Recorded {
  ready: Condition;
  /** `controllers`: it is unknown while one is behind. `nodes`: and while the control plane is down. */
  restsOn?: 'controllers' | 'nodes';
}

/** By record type, what its own `Ready` is called among the conditions of a resource. */
const conditionTypes: Record<string, string> = {
  settings: 'InForce',
  node: 'Linked',
  placement: 'Placed',
  instance: 'Admitted',
  seat: 'Held',
  certificate: 'CertificateIssued',
  route: 'Named',
  release: 'Released',
  install: 'Installed',
  backend: 'Running',
  upstream: 'Serving',
  proxy: 'ProxyReady',
  resolution: 'ResolverReady',
  peering: 'NetworkReady',
  declaration: 'Declared',
  delivery: 'Delivered',
};

/** These speak of a machine as it is, so they are no longer known while it cannot be seen. */
const READ_BACK = ['Installed', 'Running', 'Serving', 'ProxyReady', 'ResolverReady', 'NetworkReady', 'Resolves'];

/** `Ready` first, and then the worst of each type among all its records. */
export function conditionsOf(status: Status, plane: Trust): Condition[] {
  const worst = new Map<string, Condition>();
  const invalid = status.troubles.find(({ chain }) => chain[0]?.record === 'store');
  if (invalid) worst.set('Valid', { ...invalid.cause, type: 'Valid', message: sentenceOf(invalid) });
  for (const condition of status.chains.flat().flatMap(namedConditions)) {
    const known = worst.get(condition.type);
    if (!known || (known.status === 'True' && condition.status !== 'True')) worst.set(condition.type, condition);
  }
  const unseen = status.troubles.find(({ unknownSince }) => unknownSince !== undefined);
  for (const type of unseen ? READ_BACK : []) {
    if (worst.get(type)?.status !== 'True' || !isHiddenBy(unseen!, type, status)) continue;
    const [{ reason, message }, lastTransitionTime] = [unseen!.cause, timestamp(unseen!.unknownSince!)];
    worst.set(type, { type, status: 'Unknown', reason, message, lastTransitionTime });
  }
  const observedGeneration = status.resource?.generation;
  const all = [readyConditionOf(status, plane), ...worst.values()];
  return all.map(({ at: _at, ...condition }) => ({
    ...condition,
    observedGeneration: condition.observedGeneration ?? observedGeneration,
  }));
}

export function readyConditionOf(status: Status, plane: Trust): Condition {
  return trusted(recordedOf(status), plane);
}

/** While a controller is behind or the control plane is down, nobody can say that something is ready. */
export function trusted({ ready: recorded, restsOn }: Recorded, { late, running }: Trust): Condition {
  if (late.length > 0 && restsOn) return { ...lateCondition(late), status: 'Unknown' };
  if (running !== false || restsOn !== 'nodes') return recorded;
  const message = `the control plane does not answer. When it last did, ${recorded.message}`;
  return { ...notReady('ControlPlaneDown', message), status: 'Unknown' };
}

export function lateCondition([first]: string[]): Condition {
  return notReady('Behind', `the ${first} process has not finished with the last change yet`);
}

export function recordedOf(status: Status): Recorded {
  const {
    troubles: [trouble],
    chainStatuses,
  } = status;
  if (trouble) {
    const { cause, chain, impact, unknownSince } = trouble;
    const { reason, fix, shape } = cause;
    const detail = impact ? impactLines(impact) : cause.detail;
    const since = chain.find(({ condition }) => condition.lastTransitionTime)?.condition.lastTransitionTime;
    const lastTransitionTime = unknownSince === undefined ? since : timestamp(unknownSince);
    const summary = notReady(reason, sentenceOf(trouble), { fix, detail, shape, lastTransitionTime });
    return { ready: standingOf(status) === 'unknown' ? { ...summary, status: 'Unknown' } : summary };
  }
  if (isDeleted(status) && status.kind !== 'Mesh' && status.kind !== 'Seat')
    return { ready: notReady('Removing', `${status.name} is being removed`) };
  const lastTransitionTime = chainStatuses
    .flatMap(({ since }) => since ?? [])
    .sort()
    .at(-1);
  const { type, reason, message } = allWell(status);
  return {
    ready: { type, status: status.suspended ? 'False' : 'True', reason, message, lastTransitionTime },
    restsOn: chainStatuses.some(({ onNode }) => onNode)
      ? 'nodes'
      : chainStatuses.length > 0
        ? 'controllers'
        : undefined,
  };
}

export function namedConditions(part: Part): Condition[] {
  const own = problemOf(part) ?? readyOf(part.document?.conditions);
  const others = part.document?.conditions?.filter(({ type }) => type !== 'Ready') ?? [];
  if (isPassed(part)) return [];
  return [
    ...(own ? [{ ...own, type: part.type.condition ?? conditionTypes[part.type.name] ?? part.type.name }] : []),
    ...others,
  ];
}

function isHiddenBy({ node, away }: Trouble, type: string, { chainStatuses }: Status): boolean {
  if (type === 'Serving') return true;
  return (away || type === 'Running') && chainStatuses.some((chain) => chain.node === node);
}

function allWell({ kind, name, chainStatuses: heads, suspended }: Status): Condition {
  if (kind === 'Assignment' || kind === 'Instance') {
    const placed = heads.filter(({ instance }) => instance === 'placed');
    const [first] = placed;
    if (!first)
      return ready(
        heads.some(({ instance }) => instance === 'passed') ? 'PassedOver' : 'NoNodes',
        heads.at(-1)?.said?.message ?? `${name} runs nowhere`,
      );
    const where = placed.length === 1 ? first.node : `${placed.length} nodes`;
    return suspended
      ? ready('Suspended', `${name} is suspended on ${where}`)
      : ready('ReadBack', `${name} is read back on ${where}`);
  }
  if (kind === 'Seat' && heads.length !== 1) {
    return heads.length === 0
      ? ready('Vacant', `nobody holds ${name}`)
      : ready('Taken', `${name} is held on ${heads.length} nodes`);
  }
  const { reason = 'Valid', message = `${name} is valid` } = heads[0]?.said ?? {};
  return ready(reason, message);
}
