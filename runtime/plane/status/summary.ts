import { kinds } from '../../../resources/kinds/index.ts';
import type { Cells } from '../../../resources/sdk/kind.ts';
import type { Row, Subject, SubjectKind } from '../../protocol/api/status.ts';
import { subjectKinds } from '../../protocol/api/wording.ts';
import { cellsOf } from './columns.ts';
import { type Recorded, recordedOf, type Trust, trusted } from './conditions.ts';
import { definitionOf } from './definition.ts';
import { labelsOf } from './manifest.ts';
import type { Derivation, Records } from './records.ts';
import { type Health, statusOf } from './status.ts';

/** What is kept of each subject: enough for a list, the overview and a wait. */
export interface Summary extends Health, Recorded {
  labels: Record<string, string>;
  columns: Cells;
  wideColumns?: Cells;
}

const summaries = new Map<SubjectKind, Derivation<Summary>>(
  subjectKinds.map((kind) => [kind, (records, name) => summarise(records, { kind, name })]),
);

export function summaryOf(records: Records, { kind, name }: Subject): Summary {
  return records.derive(summaries.get(kind)!, name);
}

/** A definition's own columns are worked out each time, since they may depend on the time. */
export function rowOf(records: Records, summary: Summary, plane: Trust): Row {
  const { kind, name, labels, resource, troubles, columns, wideColumns } = summary;
  const own = hasOwnColumns(kind) ? definitionOf(records, summary) : undefined;
  const filled = (cells: Cells): Record<string, string> =>
    Object.fromEntries(Object.entries(cells).map(([title, cell]) => [title, cell ?? '']));
  return {
    kind,
    name,
    labels,
    file: resource?.file,
    ready: trusted(summary, plane),
    gravity: troubles[0]?.gravity,
    columns: filled({ ...columns, ...own?.definition?.columns?.(own.subject) }),
    wideColumns: filled({ ...wideColumns, ...own?.definition?.wideColumns?.(own.subject) }),
  };
}

export function hasOwnColumns(kind: SubjectKind): boolean {
  return kind !== 'Instance' && (kinds[kind].columns ?? kinds[kind].wideColumns) !== undefined;
}

function summarise(records: Records, subject: Subject): Summary {
  const status = statusOf(records, subject);
  const { kind, name, resource, exists, troubles, warnings, suspended } = status;
  const [columns, wideColumns] = cellsOf(records, status);
  const { ready, restsOn } = recordedOf(status);
  return {
    kind,
    name,
    resource: resource && { file: resource.file, deleted: resource.deleted },
    exists,
    troubles,
    warnings,
    suspended,
    ready,
    restsOn,
    labels: labelsOf(records, status),
    columns,
    wideColumns,
  };
}
