import { recordLabel } from '../../../../resources/records/index.ts';
import type { Condition } from '../../../../resources/sdk/conditions.ts';
import { ago } from '../../../platform/words.ts';
import type { Block } from '../../../protocol/api/description.ts';
import type { Event } from '../../../protocol/api/status.ts';
import { atMost, diffLine, fields, indented, type Line, section, type Span, table, toned } from '../text/lines.ts';
import { findingLines } from '../text/trouble.ts';

export function blockLines(block: Block): Line[] {
  const limited = (lines: Line[], { most = Infinity, more }: { most?: number; more?: string }): Line[] =>
    atMost(lines, most, more ? `: \`${more}\`` : '');
  switch (block.type) {
    case 'section':
      return section(block.title, block.blocks.flatMap(blockLines));
    case 'facts':
      return fields(Object.fromEntries(block.facts.map(({ label, value }) => [label, value])));
    case 'table':
      return limited(table(block.rows, block.header), block);
    case 'sentences':
      return limited(block.sentences, block);
    case 'log':
      return indented(
        limited(
          block.lines.map((line) => [toned('dim', '│ '), line]),
          block,
        ),
      );
    case 'diff':
      return indented(limited(block.lines.map(diffLine), block));
    case 'findings':
      // A diff has a section of its own.
      return block.findings.flatMap((finding) =>
        findingLines(finding, { detail: finding.trouble.cause.detail?.some((line) => line.startsWith('@@')) ? 0 : 5 }),
      );
    default:
      // From a newer control plane.
      return [];
  }
}

export function conditionLines(conditions: Condition[]): Line[] {
  const rows = conditions.map(({ type, status, reason, message, lastTransitionTime }) => [
    type,
    toned(status === 'True' ? 'good' : status === 'False' ? 'bad' : 'warn', status),
    reason,
    ago(lastTransitionTime) || '-',
    message,
  ]);
  return rows.length > 0 ? table(rows, ['TYPE', 'STATUS', 'REASON', 'SINCE', 'MESSAGE']) : [];
}

export function eventLines(events: Event[]): Line[] {
  return table(
    events.map((event) => [ago(event.at), reasonOf(event), toned('dim', recordLabel(event.record)), event.message]),
  );
}

export function reasonOf({ reason, warning }: Event): Span {
  return warning ? toned('warn', reason) : reason;
}
