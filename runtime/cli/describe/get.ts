import type { Api } from '../../protocol/api/client.ts';
import type { Row, Subject } from '../../protocol/api/status.ts';
import { plural, refOf, subjectKinds } from '../../protocol/api/wording.ts';
import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { jsonOf, yamlOf } from './text/data.ts';
import { type Line, plain, print, type Span, table, toned } from './text/lines.ts';
import { cellsOf } from './text/row.ts';
import { warnOf } from './text/trouble.ts';
import { withWarnings } from './warnings.ts';
import { watch } from './watch.ts';

export interface GetOptions extends Where {
  output?: 'wide' | 'json' | 'yaml' | 'name';
  selector?: string;
  watch?: boolean;
}

export async function get(words: string[], options: GetOptions): Promise<void> {
  const { output, selector } = options;
  const api = apiOf(options);
  const all = words.length === 1 && words[0] === 'all';
  const input = { subject: all ? ['nodes,assignments,routes,seats'] : words, selector };
  if (options.watch) return follow(api, input, output);
  if (output === 'json' || output === 'yaml') {
    const { asked, items } = await withWarnings(api, api.call('GET /v1/manifests', input));
    const single = asked.length === 1 && asked[0]?.name !== undefined && items.length === 1;
    return void process.stdout.write((output === 'json' ? jsonOf : yamlOf)(single ? items[0] : { items }));
  }
  const { asked, items } = await withWarnings(api, api.call('GET /v1/resources', input));
  const kinds = asked.map(({ kind }) => plural(kind)).join(' or ');
  if (output === 'name') print(items.map((row) => [refOf(row)]));
  else if (items.length > 0) print(tables(items, output === 'wide'));
  else print([[`There are no ${kinds}${selector ? ' with those labels' : ''}.`]], process.stderr);
}

function tables(all: Row[], wide: boolean): Line[] {
  const groups = [...new Set([...subjectKinds, ...all.map(({ kind }) => kind)])]
    .map((kind) => all.filter((row) => row.kind === kind))
    .filter((group) => group.length > 0);
  return groups.flatMap((group, index) => {
    const rows = group.map((row) => ({ ...cellsOf(row, wide), ...(groups.length > 1 ? { NAME: refOf(row) } : {}) }));
    return [...(index > 0 ? [[]] : []), ...table(rows.map(Object.values), Object.keys(rows[0]!))];
  });
}

/** Prints each once, and again whenever what is shown of it changes. */
async function follow(
  api: Api,
  input: { subject: string[]; selector?: string },
  output: GetOptions['output'],
): Promise<void> {
  const asData = output === 'json' || output === 'yaml';
  const shown = new Map<string, { subject: Subject; text: string }>();
  const printRows = rowPrinter();
  for await (const item of watch(api, { ...input, topic: asData ? 'manifests' : 'resources' })) {
    if (item.type === 'start' && item.plane) warnOf(item.plane);
    if (item.type !== 'changes') continue;
    const rows: Record<string, Span>[] = [];
    const show = (subject: Subject, what: object): void => {
      if (output === 'name') print([[refOf(subject)]]);
      else if (asData) process.stdout.write(output === 'json' ? jsonOf(what, true) : `---\n${yamlOf(what)}`);
      else rows.push(what as Record<string, Span>);
    };
    const found: [Subject, object][] = asData
      ? item.manifests.map((manifest) => [{ kind: manifest.kind, name: manifest.metadata.name }, manifest])
      : item.rows.map((row) => [{ kind: row.kind, name: row.name }, cellsOf(row, output === 'wide')]);
    const missing = new Map(item.whole ? shown : []);
    for (const [subject, what] of found) {
      const [ref, text] = [refOf(subject), JSON.stringify(what)];
      if (shown.get(ref)?.text !== text) show(subject, what);
      shown.set(ref, { subject, text });
      missing.delete(ref);
    }
    for (const { kind, name } of [...item.gone, ...[...missing.values()].map(({ subject }) => subject)]) {
      shown.delete(refOf({ kind, name }));
      const conditions = [{ type: 'Ready', status: 'False', reason: 'Gone', message: `${name} is gone` }];
      show(
        { kind, name },
        asData ? { kind, metadata: { name }, status: { conditions } } : { NAME: name, STATUS: toned('dim', 'Gone') },
      );
    }
    printRows(rows);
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
