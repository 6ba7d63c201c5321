import { stageTypes } from '../../../resources/records/index.ts';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import type { Held } from '../../protocol/api/status.ts';
import type { Records } from './records.ts';
import { keysWith } from './skim.ts';

export function holdsIn(records: Records): Held[] {
  const found = stageTypes
    .flatMap((type) => keysWith(records, type, 'held').flatMap((key) => records.document(type, key) ?? []))
    .flatMap(({ holds = [], conditions }) =>
      holds.map((hold) => ({
        ...hold,
        detail: readyOf(conditions)?.detail ?? [],
        summary: readyOf(conditions)?.message,
      })),
    );
  return [...new Map(found.map((hold) => [hold.id, hold])).values()];
}
