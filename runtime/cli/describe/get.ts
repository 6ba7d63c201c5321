import { setTimeout as pause } from 'node:timers/promises';
import type { Where } from '../command.ts';
import { rowOf } from '../../plane/status/columns.ts';
import { parseSelector } from '../../plane/status/label-selector.ts';
import { labelsOf, manifestOf } from '../../plane/status/manifest.ts';
import { News } from '../../plane/status/news.ts';
import { type Opened, openMesh } from '../../plane/status/open.ts';
import { isAnyInGrace } from '../../plane/status/machine.ts';
import { lookAtPlane, type Plane } from '../../plane/status/plane.ts';
import { recordTypes } from './record-types.ts';
import { mirror, Records } from '../../plane/status/records.ts';
import { type Status, statusOf } from '../../plane/status/status.ts';
import { requireStatus, statusesOf } from '../../plane/status/subjects.ts';
import { parseSubjects, plural, refOf, type Subject, subjectKinds } from '../../plane/status/subject.ts';
import { jsonOf, yamlOf } from './text/data.ts';
import { type Line, plain, print, type Span, table, toned } from './text/lines.ts';

export interface GetOptions extends Where {
  output?: 'wide' | 'json' | 'yaml' | 'name';
  selector?: string;
  watch?: boolean;
}

export async function get(words: string[], options: GetOptions): Promise<void> {
  const selects = options.selector === undefined ? () => true : parseSelector(options.selector);
  const opened = openMesh(options);
  const all = words.length === 1 && words[0] === 'all';
  const asked = parseSubjects(all ? ['nodes,assignments,routes,seats'] : words, new Records(opened.state));
  const kinds = asked.map(({ kind }) => plural(kind)).join(' or ');
  const plane = await lookAtPlane(opened);
  warnOf(plane);
  const find = (records: Records, lookUp: typeof statusOf): Status[] =>
    asked
      .flatMap(({ kind, name }) => (name === undefined ? statusesOf(records, kind) : [lookUp(records, { kind, name })]))
      .filter((status) => status.exists && selects(labelsOf(records, status)));
  const records = new Records(opened.state);
  const statuses = find(records, requireStatus);
  if (options.watch)
    return watch(
      opened,
      asked.some(({ name }) => name === undefined),
      (now) => find(now, statusOf),
      options.output,
    );

  if (options.output === 'json' || options.output === 'yaml') {
    const items = statuses.map((status) => manifestOf(records, status, plane));
    const single = asked.length === 1 && asked[0]?.name !== undefined && items.length === 1;
    process.stdout.write((options.output === 'json' ? jsonOf : yamlOf)(single ? items[0] : { items }));
  } else if (options.output === 'name') print(statuses.map((status) => [refOf(status)]));
  else if (statuses.length > 0) print(tables(records, statuses, plane, options.output === 'wide'));
  else print([[`There are no ${kinds}${options.selector ? ' with those labels' : ''}.`]], process.stderr);
}

/** Says on stderr why the records may be out of date. */
export function warnOf({ faults }: Pick<Plane, 'faults'>): void {
  print(
    faults.map(({ message, fix }) => [toned('warn', `mesh: ${message}.`), fix ? ` ${fix}` : '']),
    process.stderr,
  );
}

function tables(records: Records, statuses: Status[], plane: Plane, wide: boolean): Line[] {
  const groups = subjectKinds
    .map((kind) => statuses.filter((status) => status.kind === kind))
    .filter((group) => group.length > 0);
  return groups.flatMap((group, index) => {
    const rows = group.map((status) => ({
      ...rowOf(records, status, plane, wide),
      ...(groups.length > 1 ? { NAME: refOf(status) } : {}),
    }));
    return [...(index > 0 ? [[]] : []), ...table(rows.map(Object.values), Object.keys(rows[0]!))];
  });
}

/** Prints each once, and again whenever what is shown of it changes. */
async function watch(
  { state }: Opened,
  many: boolean,
  find: (records: Records) => Status[],
  output: GetOptions['output'],
): Promise<never> {
  const news = new News(state);
  const source = many ? mirror(state, recordTypes, () => news.tell()) : state;
  const asData = output === 'json' || output === 'yaml';
  const shown = new Map<string, Subject & { text: string }>();
  const rows = rowPrinter();
  for (;;) {
    const late = await news.catchUp(new Map(news.marks), performance.now() + 1000);
    const began = performance.now();
    const records = new Records(source);
    const found = new Map(find(records).map((status) => [refOf(status), status]));
    const changed: Record<string, Span>[] = [];
    const show = (subject: Subject, item: object): void => {
      if (output === 'name') print([[refOf(subject)]]);
      else if (asData) process.stdout.write(output === 'json' ? jsonOf(item, true) : `---\n${yamlOf(item)}`);
      else changed.push(item as Record<string, Span>);
    };
    for (const [ref, status] of found) {
      const item = asData ? manifestOf(records, status, { late }) : rowOf(records, status, { late }, output === 'wide');
      const text = JSON.stringify(item);
      if (shown.get(ref)?.text !== text) show(status, item);
      shown.set(ref, { kind: status.kind, name: status.name, text });
    }
    for (const [ref, { kind, name }] of shown) {
      if (found.has(ref) || !shown.delete(ref)) continue;
      const conditions = [{ type: 'Ready', status: 'False', reason: 'Gone', message: `${name} is gone` }];
      show(
        { kind, name },
        asData ? { kind, metadata: { name }, status: { conditions } } : { NAME: name, STATUS: toned('dim', 'Gone') },
      );
    }
    rows(changed);
    await pause(3 * (performance.now() - began));
    // A node's grace ends with no commit to tell of it.
    await news.next(isAnyInGrace(records) ? 1000 : 60_000);
  }
}

/** Keeps later rows under the first header, and lets a column grow but never shrink. */
function rowPrinter(): (rows: Record<string, Span>[]) => void {
  const widths = new Map<string, number>([['STATUS', 14]]);
  let headed = false;
  return (rows) => {
    const [first] = rows;
    if (!first) return;
    const all = headed
      ? rows
      : [Object.fromEntries(Object.keys(first).map((title) => [title, toned('dim', title)])), ...rows];
    headed = true;
    for (const [title, cell] of all.flatMap((row) => Object.entries(row)))
      widths.set(title, Math.max(widths.get(title) ?? 0, plain(cell).length));
    print(
      all.map((row) =>
        Object.entries(row).flatMap(([title, cell]) => [cell, ' '.repeat(widths.get(title)! - plain(cell).length + 2)]),
      ),
    );
  };
}
