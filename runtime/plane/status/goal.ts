import { notReady } from '../../../resources/sdk/conditions.ts';
import type { Records } from './records.ts';
import { type Trouble, troubleFrom } from './cause.ts';
import { type Finding, findingsOf } from './findings.ts';
import { isDeleted, type Status, statusOf } from './status.ts';
import { notFound, statusesOf } from './subjects.ts';
import { pauseOf, survey } from './survey.ts';
import { refOf, type SubjectKind } from './subject.ts';
import { count, some } from '../../platform/words.ts';

/** What `mesh wait` waits for. */
export interface Goal {
  subjects: 'all' | { kind: SubjectKind; name?: string }[];
  until: 'ready' | 'deleted';
  /** Leave out whatever waits for a node that is not connected, and all else that is unknown. */
  skipAway?: boolean;
}

export interface Judgement {
  /** What stands in the way. None, once the goal is reached. */
  findings: Finding[];
  /** Waiting longer cannot help. */
  blocked: boolean;
  /** What to say once it is reached. */
  done: string[];
  skipped: string[];
}

export function judge(records: Records, { subjects, until, skipAway }: Goal): Judgement {
  const whole = subjects === 'all' ? survey(records) : undefined;
  const statuses = whole?.statuses ?? [];
  for (const { kind, name } of subjects === 'all' ? [] : subjects) {
    const status = name === undefined ? undefined : statusOf(records, { kind, name });
    const gone =
      status && (!status.exists || (isDeleted(status) && kind !== 'Seat' && status.troubles.every(isPassing)));
    if (gone && until === 'ready' && !records.store?.paused) throw notFound(records, status);
    statuses.push(...(status ? [status] : statusesOf(records, kind)));
  }
  const judged = whole && until === 'deleted' ? statuses.filter(isDeleted) : statuses;
  const troubles: { ref?: string; trouble: Trouble }[] = [
    ...(whole && until === 'ready' ? whole.loose : pauseOf(records)).map((trouble) => ({ trouble })),
    ...judged.flatMap((status) =>
      (until === 'ready' ? status.troubles : remainsOf(status)).map((trouble) => ({ ref: refOf(status), trouble })),
    ),
  ];
  const standing = troubles.filter(({ trouble }) => !(skipAway && isUnseen(trouble)));
  const skipped = skipAway
    ? [...new Set(troubles.flatMap(({ trouble }) => (isUnseen(trouble) && trouble.node) || []))]
    : [];
  return {
    findings: findingsOf(standing),
    blocked: standing.some(({ trouble }) => trouble.gravity === 'blocked'),
    done: whole
      ? [wholeDone(statuses, until, skipped)]
      : statuses.map((status) => `${refOf(status)} ${outcomeOf(status, until)}`),
    skipped,
  };
}

function isUnseen({ away, unknownSince }: Trouble): boolean {
  return away === true || unknownSince !== undefined;
}

function isPassing({ gravity }: Trouble): boolean {
  return gravity === 'progress';
}

/** What keeps a subject from being gone. */
function remainsOf(status: Status): Trouble[] {
  const { kind, resource, exists, troubles } = status;
  if (!exists || (kind === 'Mesh' && isDeleted(status) && troubles.length === 0)) return [];
  const remains = (reason: string, message: string, fix?: string): Trouble[] => [
    troubleFrom(refOf(status), notReady(reason, message, { fix }), 'progress'),
  ];
  if (resource && !isDeleted(status))
    return remains('InStore', `${refOf(status)} is still in the store`, `Delete it from ${resource.file}.`);
  return troubles.length > 0 ? troubles : remains('Remains', `${refOf(status)} is still there`);
}

function outcomeOf({ exists, troubles, suspended }: Status, until: Goal['until']): string {
  if (until === 'ready' && suspended) return troubles.length > 0 ? 'is suspended where connected' : 'is suspended';
  return (until === 'ready' ? troubles.length > 0 : exists) ? `is ${until} where connected` : `is ${until}`;
}

function wholeDone(statuses: Status[], until: Goal['until'], skipped: string[]): string {
  const where = skipped.length > 0 ? ' where connected' : '';
  if (until === 'deleted') return `All that was deleted is gone${where}.`;
  const amount = (kind: SubjectKind): string =>
    count(statuses.filter((status) => status.kind === kind && !status.suspended).length, kind.toLowerCase());
  const suspended = statuses.filter((status) => status.kind === 'Assignment' && status.suspended);
  const apart = suspended.length > 0 ? ` Suspended: ${some(suspended.map(({ name }) => name))}.` : '';
  return `All is ready${where}: ${amount('Node')}, ${amount('Assignment')}.${apart}`;
}
