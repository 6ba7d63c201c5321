import { type Condition, notReady, readyOf } from '../../../resources/sdk/conditions.ts';
import { positionAt } from '../../../resources/position.ts';
import { backends } from '../../../resources/records/backend.ts';
import { deliveries } from '../../../resources/records/declaration.ts';
import { instances } from '../../../resources/records/instance.ts';
import { reports } from '../../../resources/records/link.ts';
import { nodes } from '../../../resources/records/node.ts';
import { releases } from '../../../resources/records/release.ts';
import type { Problem } from '../../../resources/records/resource.ts';
import { seats } from '../../../resources/records/seat.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import type { Records } from './records.ts';
import { absence, type Cause, fullDisk, hungRuntime, isForLackOfSpace, withDiskAdvice } from './machine.ts';
import type { Part } from './parts.ts';
import { typeNamed } from '../../../resources/records/index.ts';
import type { Gravity, Trouble } from '../../protocol/api/status.ts';

export const gravities: Gravity[] = ['blocked', 'fault', 'progress'];

const FINAL_STATES = ['refused', 'held', 'rolledBack'];
const FINAL_REASONS = ['Damaged', 'Held', 'Refused', 'Conflict', 'Reverted', 'RolledBack'];
const RUNTIME_REASONS = ['RuntimeUnreachable', 'CouldNotCheck'];
const FINAL_SHAPES = ['refused', 'held', 'reverted'];

/** What stands between a record and being ready, if anything. */
export function problemOf({ type, key, document }: Part): Condition | undefined {
  if (!document) return notReady('Pending', `the ${type.writer} process has not made the ${type.title} of ${key} yet`);
  if (document.damaged) {
    const fix = type.irreplaceable
      ? 'Put the file back from a backup, or run `mesh restore`.'
      : 'Restart `mesh up`, which derives it again.';
    return notReady('Damaged', `the ${type.title} record of ${key} is damaged: ${document.damaged}`, { fix });
  }
  if (type.name === instances.name && document.state === 'passed') return undefined;
  const ready = readyOf(document.conditions);
  return ready?.status === 'True' ? undefined : ready;
}

/** Follows a condition through the records that it waits for, and on to what is wrong with its node. */
export function trace(records: Records, start: Part, symptom: Condition): Trouble {
  const chain: Trouble['chain'] = [{ record: `${start.type.name}/${start.key}`, condition: symptom }];
  let [part, cause, node] = [start, symptom, start.node];
  while (cause.waitsFor) {
    const { key } = cause.waitsFor;
    const type = typeNamed(cause.waitsFor.type);
    const next = { type, key, document: records.document(type, key) };
    const record = `${type.name}/${key}`;
    const condition = next.document && (problemOf(next) ?? disputeOf(next));
    if (!condition || chain.some((step) => step.record === record)) break;
    chain.push({ record, condition });
    [part, cause, node] = [next, condition, nodeIn(records, key) ?? node];
  }
  node = cause.shape?.node ?? node;
  const gravity = gravityOf(records, part, cause);
  const root = node === undefined ? undefined : rootOf(records, node, cause, gravity);
  if (root) {
    if (part.type.name !== nodes.name) chain.push({ record: `${nodes.name}/${node}`, condition: root.cause });
    return { ...root, chain };
  }
  if (node !== undefined && isForLackOfSpace(cause)) cause = withDiskAdvice(cause, node);
  if (cause.reason === 'RuntimeUnreachable') {
    const unknownSince = Date.parse(cause.lastTransitionTime ?? '') || Date.now();
    return { chain, cause, gravity, node, unknownSince };
  }
  const resource = cause.at && records.resource(cause.at.kind, cause.at.name);
  return { chain, cause, gravity, node, position: resource && cause.at && positionAt(resource, cause.at) };
}

export function troubleFrom(record: string, cause: Condition, gravity: Gravity): Trouble {
  return { chain: [{ record, condition: cause }], cause, gravity };
}

export function troubleOfProblem({ file, line, column, message, fix }: Problem): Trouble {
  return {
    ...troubleFrom('store', notReady('Invalid', message, { fix }), 'blocked'),
    position: { file, line, column },
  };
}

export function byGravity(a: Trouble, b: Trouble): number {
  return gravities.indexOf(a.gravity) - gravities.indexOf(b.gravity) || depthOf(a) - depthOf(b);
}

/** Where two things are wrong at once, the one that is lower down is likely to be the cause of the other. */
function depthOf(trouble: Trouble): number {
  const { away, cause, chain } = trouble;
  if (chain[0]?.record === 'control plane') return 0;
  if (away || cause.reason === 'DiskFull') return 1;
  if (cause.reason === 'RuntimeUnreachable') return 2;
  if (cause.shape?.id.startsWith('service:')) return 3;
  return isUnanswered(trouble) ? 5 : 4;
}

/** A route was asked, and the answer says that something is wrong but not what. */
export function isUnanswered({ chain, cause }: Trouble): boolean {
  return ['NoAnswer', 'BadGateway'].includes(cause.reason) && chain.at(-1)!.record.startsWith(`${upstreams.name}/`);
}

/** A seat that is held is ready, and still the cause for whoever was refused it. */
function disputeOf({ type, document }: Part): Condition | undefined {
  return type.name === seats.name ? document?.conditions?.find(({ status }) => status === 'False') : undefined;
}

function gravityOf(records: Records, part: Part, cause: Condition): Gravity {
  if (isOvertaken(records, part, cause)) return 'progress';
  const { document } = part;
  const shape = cause.shape && records.value(reports, cause.shape.node)?.shapes[cause.shape.id];
  // A report of an earlier version of the shape says nothing of this one.
  const state = ['Pending', 'Removing'].includes(cause.reason) ? '' : (shape?.state ?? '');
  const final = FINAL_STATES.includes(document?.state ?? '') && cause.fix !== undefined;
  if (cause.at || document?.holds || final || FINAL_REASONS.includes(cause.reason) || FINAL_SHAPES.includes(state))
    return 'blocked';
  return cause.fix || cause.reason === 'Error' || state === 'failed' || state === 'unknown' ? 'fault' : 'progress';
}

/** An edit that is under way will end it: a newer release is being installed, or a rival is being removed. */
function isOvertaken(records: Records, { type, key }: Part, { reason, shape }: Condition): boolean {
  if (reason === 'Conflict' && shape) {
    const owner = records.value(deliveries, shape.node)?.conflicts.find(({ id }) => id === shape.id)?.owner;
    return records.value(instances, owner?.split('/')[1] ?? '')?.leaving === true;
  }
  const backend = type.name === backends.name ? records.value(backends, key) : undefined;
  const release = backend?.failure && records.value(releases, key);
  return release !== undefined && backend?.next !== undefined && backend.next.release !== release.revision;
}

/** The fault of the node as a whole that explains a cause on it, if one does. */
function rootOf(records: Records, node: string, cause: Condition, gravity: Gravity): Cause | undefined {
  const away = gravity === 'blocked' ? undefined : absence(records, node);
  if (away) return away;
  const disk = isForLackOfSpace(cause) ? fullDisk(records, node) : undefined;
  if (disk) return disk;
  const contained = cause.shape?.id.startsWith('container:') || RUNTIME_REASONS.includes(cause.reason);
  return contained && gravity !== 'blocked' ? hungRuntime(records, node) : undefined;
}

/** Keys are `<node>`, `<name>.<node>` or `<name>.<node>.<more>`. */
function nodeIn(records: Records, key: string): string | undefined {
  const [first = '', second = first] = key.split('.');
  return [second, first].find((name) => records.document(nodes, name));
}
