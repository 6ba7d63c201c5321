import { closest, didYouMean } from '../../../../resources/parse/suggest.ts';
import { recordTypeOf, recordTypes } from '../../../../resources/records/index.ts';
import type { RecordType } from '../../../../resources/sdk/record.ts';
import { some } from '../../../platform/words.ts';
import type { RecordDescription } from '../../../protocol/api/description.ts';
import { failure } from '../../../protocol/api/errors.ts';
import { problemOf } from '../cause.ts';
import { troublesOf } from '../chain.ts';
import type { Records } from '../records.ts';
import { withoutSecrets } from '../secrets.ts';
import { recentEvents } from './description.ts';
import { shapeTable, wantedBy } from './shapes.ts';

export function requireRecordType(word: string): RecordType {
  const type = recordTypeOf(word);
  if (type) return type;
  const fix = didYouMean(
    word,
    recordTypes.map(({ title }) => title),
  );
  throw failure('NOT_FOUND', word ? `There is no type of record "${word}".` : 'Name a type of record.', fix);
}

/** One record as its controller wrote it, but for its secrets. */
export function recordDescriptionOf(records: Records, type: RecordType, key: string): RecordDescription {
  const document = records.document(type, key);
  if (!document) {
    const keys = records.keys(type);
    const meant = closest(key, keys);
    const known = keys.length > 0 ? `There are: ${some(keys, 20)}.` : 'There is none of that type.';
    throw failure(
      'NOT_FOUND',
      `There is no ${type.title} record "${key}".`,
      meant ? `Did you mean "${meant}"?` : known,
      1,
    );
  }
  const part = { type, key, document };
  return {
    type: type.name,
    key,
    writer: type.writer,
    state: document.state,
    well: !problemOf(part),
    troubles: troublesOf(records, [part]),
    conditions: document.conditions ?? [],
    holds: document.holds ?? [],
    value: withoutSecrets(document.value),
    shapes: shapeTable(records, wantedBy([part])),
    events: recentEvents([part]),
  };
}
