import { Failure } from '../../../../resources/failure.ts';
import { closest } from '../../../../resources/parse/suggest.ts';
import type { RecordType } from '../../../../resources/sdk/record.ts';
import type { Records } from '../../../plane/status/records.ts';
import { troublesOf } from '../../../plane/status/status.ts';
import { withoutSecrets, yamlLines } from '../text/data.ts';
import { type Line, section, toned } from '../text/lines.ts';
import { findingLines } from '../text/trouble.ts';
import { some } from '../../../platform/words.ts';
import { conditionLines, eventLines, shapeLines, wantedBy } from './common.ts';

/** One record as its controller wrote it, but for its secrets. */
export function recordPage(records: Records, type: RecordType, key: string): Line[] {
  const document = records.document(type, key);
  if (!document) {
    const keys = records.keys(type);
    const meant = closest(key, keys);
    const fix = meant
      ? `Did you mean "${meant}"?`
      : keys.length > 0
        ? `There are: ${some(keys, 20)}.`
        : 'There is none of that type.';
    throw new Failure(`There is no ${type.name} record "${key}".`, fix, 1);
  }
  const parts = [{ type, key, document }];
  const why = troublesOf(records, parts).flatMap((trouble) =>
    findingLines({ trouble, affects: [], likewise: [] }, { detail: 60, chain: true }),
  );
  return [
    [
      toned('strong', `Record ${type.name}/${key}`),
      `, written by ${type.writer}`,
      document.state ? `: ${document.state}` : '',
    ],
    ...section('Why', why),
    ...section('Conditions', conditionLines(document.conditions ?? [])),
    ...section(
      'Held',
      (document.holds ?? []).map(({ id, message }) => [`${id}  ${message}`]),
    ),
    ...section('Value', yamlLines(withoutSecrets(document.value))),
    ...section('Shapes', shapeLines(records, wantedBy(parts))),
    ...section('Events', eventLines(parts)),
  ];
}
