import { seats } from '../../../../resources/records/seat.ts';
import { seatScope } from '../manifest.ts';
import type { Records } from '../records.ts';
import { seatKeysOf } from '../parts.ts';
import type { Status } from '../status.ts';
import { some } from '../../../platform/words.ts';
import { atMost, type Page, section, table, toned } from './blocks.ts';

export function seatPage(records: Records, { name }: Status): Page {
  const documents = seatKeysOf(records, name).flatMap((key) => records.document(seats, key) ?? []);
  const scope = seatScope(records, name);
  const [only] = documents.length === 1 ? documents : [];
  const holder = only?.value?.holder;
  const rows = documents.map(({ value, state = '' }) => [
    value?.node ?? '',
    state,
    value?.holder?.assignment ?? '-',
    toned('bad', some(value?.refused ?? [])),
  ]);
  return {
    facts: {
      Scope: scope && `${scope}: one holder ${scope === 'mesh' ? 'in the mesh' : 'on each node'}`,
      State: documents.length === 0 ? 'vacant' : only?.state,
      Holder: holder && `${holder.assignment} on ${holder.node}`,
      Refused: some(only?.value?.refused ?? [], 20),
    },
    body: section(
      'Holders',
      documents.length > 1 ? atMost(table(rows, ['NODE', 'STATE', 'HOLDER', 'REFUSED']), 40) : [],
    ),
    next: holder
      ? [`mesh describe assignment ${holder.assignment}`]
      : documents.length === 0
        ? [`Add \`holds: [${name}]\` to an assignment whose module claims it.`]
        : [],
  };
}
