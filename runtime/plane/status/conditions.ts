import { type Condition, notReady, ready, readyOf } from '../../../resources/sdk/conditions.ts';
import { instances } from '../../../resources/records/instance.ts';
import { lateCondition, type Plane } from './plane.ts';
import { timestamp } from '../../platform/words.ts';
import { byGravity, problemOf, sentenceOf, type Trouble } from './cause.ts';
import { impactLines } from './impact.ts';
import type { Part } from './parts.ts';
import { isDeleted, standingOf, type Status } from './status.ts';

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
export function conditionsOf(status: Status, plane: Pick<Plane, 'late'>): Condition[] {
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
  const all = [summaryOf(status, plane), ...worst.values()];
  return all.map(({ at: _at, ...condition }) => ({
    ...condition,
    observedGeneration: condition.observedGeneration ?? observedGeneration,
  }));
}

/** The subject's own `Ready`. While a controller is behind or the control plane is down, nobody can say that it is. */
export function summaryOf(status: Status, { late, running }: Partial<Plane> & Pick<Plane, 'late'>): Condition {
  const [trouble] = [...status.troubles].sort(byGravity);
  const parts = status.chains.flat();
  if (trouble) {
    const { cause, chain, impact, unknownSince } = trouble;
    const { reason, fix, shape } = cause;
    const detail = impact ? impactLines(impact) : cause.detail;
    const since = chain.find(({ condition }) => condition.lastTransitionTime)?.condition.lastTransitionTime;
    const lastTransitionTime = unknownSince === undefined ? since : timestamp(unknownSince);
    const summary = notReady(reason, sentenceOf(trouble), { fix, detail, shape, lastTransitionTime });
    return standingOf(status) === 'unknown' ? { ...summary, status: 'Unknown' } : summary;
  }
  if (isDeleted(status) && status.kind !== 'Mesh' && status.kind !== 'Seat')
    return notReady('Removing', `${status.name} is being removed`);
  if (late.length > 0 && parts.length > 0) return { ...lateCondition(late), status: 'Unknown' };
  if (running === false && parts.some(({ node }) => node !== undefined)) {
    const message = `the control plane does not answer. When it last did, ${allWell(status).message}`;
    return { ...notReady('ControlPlaneDown', message), status: 'Unknown' };
  }
  const times = parts.flatMap(({ document }) => readyOf(document?.conditions)?.lastTransitionTime ?? []);
  return { ...allWell(status), status: status.suspended ? 'False' : 'True', lastTransitionTime: times.sort().at(-1) };
}

export function namedConditions(part: Part): Condition[] {
  const own = problemOf(part) ?? readyOf(part.document?.conditions);
  const others = part.document?.conditions?.filter(({ type }) => type !== 'Ready') ?? [];
  if (isPassed(part)) return [];
  return [...(own ? [{ ...own, type: conditionTypes[part.type.name] ?? part.type.name }] : []), ...others];
}

export function isPassed({ type, document }: Part): boolean {
  return type.name === instances.name && document?.state === 'passed';
}

function isHiddenBy({ node, away }: Trouble, type: string, { chains }: Status): boolean {
  if (type === 'Serving') return true;
  return (away || type === 'Running') && chains.some(([head]) => head?.node === node);
}

function allWell({ kind, name, chains, suspended }: Status): Condition {
  const heads = chains.map((chain) => chain[0]!);
  const said = (part: Part | undefined): Condition | undefined => readyOf(part?.document?.conditions);
  if (kind === 'Assignment' || kind === 'Instance') {
    const placed = heads.filter((part) => part.type.name === instances.name && !isPassed(part));
    const [first] = placed;
    if (!first)
      return ready(
        heads.some(isPassed) ? 'PassedOver' : 'NoNodes',
        said(heads.at(-1))?.message ?? `${name} runs nowhere`,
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
  const { reason = 'Valid', message = `${name} is valid` } =
    said(kind === 'Route' ? chains[0]?.at(-1) : heads[0]) ?? {};
  return ready(reason, message);
}
