// The causes that lie in a node as a whole. Each explains whatever else is wrong there.
import { type Condition, notReady, readyOf } from '../../../resources/sdk/conditions.ts';
import { GRACE, unansweredSince } from '../../../resources/presence.ts';
import { profiles } from '../../../resources/records/link.ts';
import { nodes } from '../../../resources/records/node.ts';
import type { Records } from './records.ts';
import { timestamp } from '../../platform/words.ts';
import type { Trouble } from '../../protocol/api/status.ts';
import { impactOf } from './impact.ts';

export type Cause = Omit<Trouble, 'chain'>;

const NO_SPACE = /no space left on device|ENOSPC|disk quota exceeded|disk is full/i;

/** It has not joined, or does not answer. After a short grace, what it runs is unknown. */
export function absence(records: Records, node: string): Cause | undefined {
  const document = records.document(nodes, node);
  const since = unansweredSince(records.value(profiles, node));
  const away = ['invited', 'disconnected'].includes(document?.state ?? '');
  const leavingUnheard = document?.state === 'leaving' && document.value?.facts && since !== undefined;
  const cause = away || leavingUnheard ? readyOf(document?.conditions) : undefined;
  if (!cause || cause.at || document?.holds) return undefined;
  const found: Cause = { cause, gravity: 'fault', node, away: true };
  if (since === undefined || isWithin(records, since, GRACE)) return found;
  return { ...found, unknownSince: since, impact: impactOf(records, node, 'node') };
}

/** Like `absence`, once the grace is over. It needs no word from the roster, which may have another to say. */
export function silence(records: Records, node: string): Cause | undefined {
  const since = unansweredSince(records.value(profiles, node));
  if (since === undefined || isWithin(records, since, GRACE)) return undefined;
  return (
    absence(records, node) ?? {
      cause: notReady('Disconnected', `${node} has not answered since ${timestamp(since)}`),
      gravity: 'fault',
      node,
      away: true,
      unknownSince: since,
      impact: impactOf(records, node, 'node'),
    }
  );
}

export function hungRuntime(records: Records, node: string): Cause | undefined {
  const { runtime, vitals } = records.value(profiles, node)?.profile ?? {};
  if (!vitals?.runtime) return undefined;
  const { since, cause } = vitals.runtime;
  const name = runtime?.name ?? 'the runtime';
  const message = `${name} on ${node} has not answered since ${timestamp(since)}: ${cause}`;
  const restart = name === 'docker' ? ', most likely by restarting the services containerd and docker' : '';
  const fix = `Get \`${runtime?.name ?? 'docker'} ps\` to work on ${node}${restart}. Meanwhile the mesh leaves its containers alone.`;
  return {
    cause: notReady('RuntimeUnreachable', message, { fix }),
    gravity: 'fault',
    node,
    unknownSince: since,
    impact: impactOf(records, node, 'containers'),
  };
}

export function fullDisk(records: Records, node: string): Cause | undefined {
  const paths = records.value(profiles, node)?.profile.vitals?.fullDisks ?? [];
  if (paths.length === 0) return undefined;
  const fix = `Free some space on ${node}: \`df -h ${paths[0]}\` and \`df -i\` show what is left.`;
  const message = `the disk of ${paths.join(' and of ')} on ${node} is full: it has no space left`;
  return { cause: notReady('DiskFull', message, { fix }), gravity: 'fault', node };
}

export function isForLackOfSpace({ reason, message, detail = [] }: Condition): boolean {
  return reason === 'DiskFull' || [message, ...detail].some((text) => NO_SPACE.test(text));
}

/** For a disk that the host does not watch, or that has room again. */
export function withDiskAdvice(cause: Condition, node: string): Condition {
  const fix = `A disk on ${node} was full, which is no fault of the module. Free some space: \`df -h\` there shows which.`;
  return cause.reason === 'DiskFull' ? cause : { ...cause, fix };
}

/** Either way, so that a clock which is put back does not stretch the grace. */
function isWithin(records: Records, time: number, milliseconds: number): boolean {
  return records.isNowBetween(time - milliseconds + 1, time + milliseconds);
}
