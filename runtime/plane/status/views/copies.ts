import { foldersOf, leftCopies, sizeAndAge } from '../../../../resources/copies.ts';
import { appIdentities } from '../../../../resources/records/identity.ts';
import type { Records } from '../records.ts';
import { type Line, table } from '../../../cli/describe/text/lines.ts';

/** The copies of data that nothing uses: of one id, or of all. */
export function leftBehindLines(records: Records, only: { id?: string } = {}): Line[] {
  const ids = only.id === undefined ? records.keys(appIdentities) : [only.id];
  const rows = ids.flatMap((id) =>
    leftCopies(records.value(appIdentities, id)).map(([node, copy]) => [
      id,
      `on ${node}`,
      foldersOf(id, copy),
      sizeAndAge(copy, Date.now()),
    ]),
  );
  return table(rows);
}
