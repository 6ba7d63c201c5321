import { recordLabel } from '../../../../resources/records/index.ts';
import type { RecordDescription } from '../../../protocol/api/description.ts';
import { yamlLines } from '../text/data.ts';
import { type Line, section, toned } from '../text/lines.ts';
import { findingLines } from '../text/trouble.ts';
import { blockLines, conditionLines, eventLines } from './common.ts';

export function recordPage(record: RecordDescription): Line[] {
  const { type, key, writer, state, troubles, conditions, holds, value, shapes, events } = record;
  const why = troubles.flatMap((trouble) =>
    findingLines({ trouble, affects: [], likewise: [] }, { detail: 60, chain: true }),
  );
  return [
    [toned('strong', `Record ${recordLabel(`${type}/${key}`)}`), `, written by ${writer}`, state ? `: ${state}` : ''],
    ...section('Why', why),
    ...section('Conditions', conditionLines(conditions)),
    ...section(
      'Held',
      holds.map(({ id, message }) => [`${id}  ${message}`]),
    ),
    ...section('Value', yamlLines(value)),
    ...section('Shapes', shapes.flatMap(blockLines)),
    ...section('Events', eventLines(events)),
  ];
}
