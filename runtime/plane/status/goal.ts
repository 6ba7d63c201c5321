import { notReady } from '../../../resources/sdk/conditions.ts';
import type { Records } from './records.ts';
import type { Finding, Trouble, Verdict } from '../../protocol/api/status.ts';
import { refOf } from '../../protocol/api/wording.ts';
import { troubleFrom } from './cause.ts';
import { findingsOf } from './findings.ts';
import { type Health, isDeleted, statusOf } from './status.ts';
import type { Asked } from './subject.ts';
import { namesOf, notFound } from './subjects.ts';
import { summaryOf } from './summary.ts';
import { pauseOf, survey } from './survey.ts';

/** What `mesh wait` waits for. */
export interface Goal {
  subjects: 'all' | Asked[];
  until: 'ready' | 'deleted';
  /** Leave out whatever waits for a node that is not connected, and all else that is unknown. */
  skipAway?: boolean;
}

export type Judgement = Omit<Verdict, 'findings'> & { findings: Finding[] };

export function judge(records: Records, { subjects, until, skipAway }: Goal): Judgement {
  const whole = subjects === 'all' ? survey(records) : undefined;
  const statuses: Health[] = whole?.statuses ?? [];
  for (const { kind, name } of subjects === 'all' ? [] : subjects) {
    const status = name === undefined ? undefined : statusOf(records, { kind, name });
    const gone =
      status && (!status.exists || (isDeleted(status) && kind !== 'Seat' && status.troubles.every(isPassing)));
    if (gone && until === 'ready' && !records.store?.paused) throw notFound(records, status);
    if (status) statuses.push(status);
    for (const each of status ? [] : namesOf(records, kind)) {
      const summary = summaryOf(records, { kind, name: each });
      if (summary.exists) statuses.push(summary);
    }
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
    subjects: statuses.map(({ kind, name, exists, troubles: own, suspended }) => ({
      kind,
      name,
      suspended,
      partly: until === 'ready' ? own.length > 0 : exists,
    })),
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
function remainsOf(status: Health): Trouble[] {
  const { kind, resource, exists, troubles } = status;
  if (!exists || (kind === 'Mesh' && isDeleted(status) && troubles.length === 0)) return [];
  const remains = (reason: string, message: string, fix?: string): Trouble[] => [
    troubleFrom(refOf(status), notReady(reason, message, { fix }), 'progress'),
  ];
  if (resource && !isDeleted(status))
    return remains('InStore', `${refOf(status)} is still in the store`, `Delete it from ${resource.file}.`);
  return troubles.length > 0 ? troubles : remains('Remains', `${refOf(status)} is still there`);
}
