import { type Condition, notReady, readyOf } from '../../../resources/sdk/conditions.ts';
import { compare, digestOf } from '../../../resources/digest.ts';
import { deliveries } from '../../../resources/records/declaration.ts';
import {
  type Document,
  EVERY_NODE,
  type Operation,
  RECORD_FORMAT,
  type RecordEvent,
} from '../../../resources/sdk/record.ts';
import { shapeDigest } from '../../../resources/shapes/id.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import { conditionOf, reportOf } from '../../../resources/sdk/shape-status.ts';
import type { Outcome, Step, View } from '../../../resources/sdk/stage.ts';

const EVENTS_KEPT = 12;
/** Every change goes through these, and they would crowd out the events that say something. */
const IN_PASSING = ['Pending', 'Waiting', 'Applying'];

type Remove = Operation & { op: 'remove' };

interface Situation {
  type: string;
  key: string;
  previous: Document | undefined;
  view: View;
  now: number;
}

/** The record that a step leaves behind, or nothing once it is gone and its removals are confirmed. */
export function documentAfter(step: Step<unknown>, situation: Situation): Document | undefined {
  const { type, key, previous, view, now } = situation;
  const outcome: Outcome<unknown> = step === 'gone' ? { shapes: {}, conditions: [] } : step;
  const operations = operationsAfter(outcome.shapes, situation);
  // Read for a new removal too, so that its confirmation brings another visit.
  for (const { op, node } of operations) if (op === 'remove') view.get(deliveries, node);
  const removal = operations.find((operation): operation is Remove => operation.op === 'remove');
  if (step === 'gone' && !removal) return undefined;

  let conditions = outcome.conditions ?? previous?.conditions ?? [];
  if (removal && readyOf(conditions)?.status !== 'False') {
    conditions = [removing(removal, view), ...conditions.filter((condition) => condition.type !== 'Ready')];
  }
  conditions = conditions.map((condition) => stamped(condition, previous, now));
  return {
    format: RECORD_FORMAT,
    type,
    key,
    value: step === 'gone' ? undefined : (outcome.value ?? previous?.value),
    state: step === 'gone' ? 'removing' : (outcome.state ?? previous?.state),
    conditions: orAbsent(conditions),
    events: orAbsent(eventsAfter(outcome, conditions, previous, now)),
    operations: orAbsent(operations),
    holds: orAbsent(outcome.holds ?? []),
  };
}

function operationsAfter(
  shapes: Record<string, Shape[]> | undefined,
  { type, key, previous, view, now }: Situation,
): Operation[] {
  const standing = (previous?.operations ?? []).filter(
    (it) => it.op === 'ensure' || !view.get(deliveries, it.node)?.settled.includes(it.token),
  );
  if (!shapes) return standing;
  const before = new Map(standing.map((operation) => [targetOf(operation), operation]));
  const after = new Map<string, Operation>();
  for (const [node, list] of Object.entries(shapes)) {
    for (const shape of list) {
      const operation: Operation = { op: 'ensure', node, digest: shapeDigest(shape), shape };
      const target = targetOf(operation);
      const [twin, old] = [after.get(target), before.get(target)];
      if (twin?.op === 'ensure' && twin.digest !== operation.digest)
        throw new Error(`${shape.id} is declared twice, differently`);
      after.set(target, old?.op === 'ensure' && old.digest === operation.digest ? old : operation);
    }
  }
  for (const [target, old] of before) {
    if (after.has(target) || old.node === EVERY_NODE) continue;
    // The time makes the token new, so that the report of an earlier removal cannot confirm this one.
    const token = (): string => digestOf([type, key, target, now]).slice(0, 16);
    after.set(target, old.op === 'remove' ? old : { op: 'remove', node: old.node, id: old.shape.id, token: token() });
  }
  return [...after].sort(([a], [b]) => compare(a, b)).map(([, operation]) => operation);
}

function targetOf(operation: Operation): string {
  return `${operation.node} ${operation.op === 'ensure' ? operation.shape.id : operation.id}`;
}

function removing({ node, id, token }: Remove, view: View): Condition {
  const report = reportOf(view, node, id);
  return report?.digest === token && ['failed', 'unknown', 'refused'].includes(report.state)
    ? conditionOf(node, id, { ...report, message: `it could not be removed: ${report.message ?? report.state}` })
    : notReady('Removing', `${id} on ${node}: being removed`, { shape: { node, id } });
}

function stamped(condition: Condition, previous: Document | undefined, now: number): Condition {
  const old = previous?.conditions?.find(({ type }) => type === condition.type);
  const since = old?.status === condition.status ? old.lastTransitionTime : undefined;
  return { ...condition, lastTransitionTime: since ?? new Date(now).toISOString() };
}

function eventsAfter(
  outcome: Outcome<unknown>,
  conditions: Condition[],
  previous: Document | undefined,
  now: number,
): RecordEvent[] {
  const events = [...(previous?.events ?? [])];
  const [was, is] = [readyOf(previous?.conditions), readyOf(conditions)];
  // A stage may give the same events on each visit; they are news only until they have been noted.
  const recent = events.filter(({ at }) => at === events.at(-1)?.at);
  const news = (outcome.events ?? []).filter(
    (event) => !recent.some((it) => it.reason === event.reason && it.message === event.message),
  );
  const passing = is?.status !== 'True' && !is?.fix && IN_PASSING.includes(is?.reason ?? '');
  if (is && !passing && is.reason !== was?.reason && !news.some(({ reason }) => reason === is.reason)) {
    news.push({ reason: is.reason, message: is.message, warning: is.status !== 'True' && is.fix ? true : undefined });
  }
  return [...events, ...news.map((event) => ({ ...event, at: now }))].slice(-EVENTS_KEPT);
}

function orAbsent<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
