import { pairs } from '../../../platform/words.ts';
import type { Row } from '../../../protocol/api/status.ts';
import { statusWord } from '../../../protocol/api/wording.ts';
import type { Span } from './lines.ts';

/** One row of `mesh get`, by column title. */
export function cellsOf(
  { name, ready, gravity, columns, wideColumns, labels, file }: Row,
  wide = false,
): Record<string, Span> {
  const more = { ...wideColumns, LABELS: pairs(labels), FILE: file, MESSAGE: ready.message };
  const cells = { NAME: name, STATUS: statusWord(ready, gravity), ...columns, ...(wide ? more : {}) };
  return Object.fromEntries(Object.entries(cells).map(([title, cell]) => [title, cell || '-']));
}
