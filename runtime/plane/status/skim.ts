import { leftCopies } from '../../../resources/copies.ts';
import { compare } from '../../../resources/digest.ts';
import { appIdentities, type AppIdentity } from '../../../resources/records/identity.ts';
import type { Resource } from '../../../resources/records/resource.ts';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Records } from './records.ts';

/** The little that is remembered of every record, so that a search opens only those that it finds. */
export interface Skim {
  key: string;
  flags: number;
  /** When its newest event was, or 0. */
  newest: number;
}

export const FLAGS = { unready: 1, held: 2, leftCopies: 4, deleted: 8, warned: 16 };

export function skimOf(type: RecordType, document: Document): Skim {
  const { key, value, conditions, holds = [], events = [], damaged } = document;
  const flags =
    (damaged || (readyOf(conditions)?.status ?? 'True') !== 'True' ? FLAGS.unready : 0) |
    (holds.length > 0 ? FLAGS.held : 0) |
    (type.name === appIdentities.name && leftCopies(value as AppIdentity).length > 0 ? FLAGS.leftCopies : 0) |
    (type.writer === 'store' && (value as Resource | undefined)?.deleted !== undefined ? FLAGS.deleted : 0) |
    (events.some(({ warning }) => warning) ? FLAGS.warned : 0);
  return { key, flags, newest: Math.max(0, ...events.map(({ at }) => at)) };
}

/** In order. */
export function keysWith(records: Records, type: RecordType, flag: keyof typeof FLAGS): string[] {
  const keys: string[] = [];
  for (const { key, flags } of records.skims(type)) if (flags & FLAGS[flag]) keys.push(key);
  return keys.sort(compare);
}
