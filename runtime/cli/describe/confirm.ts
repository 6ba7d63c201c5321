import { createInterface } from 'node:readline/promises';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import { Failure } from '../../../resources/failure.ts';
import type { Hold } from '../../../resources/sdk/record.ts';
import type { Where } from '../command.ts';
import { sendRequest } from '../../protocol/rpc/control.ts';
import { marksOf, News } from '../../plane/status/news.ts';
import { type Opened, openMesh } from '../../plane/status/open.ts';
import { stageTypes } from './record-types.ts';
import { Records } from '../../plane/status/records.ts';
import { syncStore } from '../../plane/status/sync.ts';
import { atMost, indented, type Line, print, toned } from './text/lines.ts';
import { count } from '../../platform/words.ts';

export interface Held extends Hold {
  detail: string[];
  /** What `describe` says of it, which many may have in common. */
  summary?: string;
}

const PATIENCE = 20_000;

export async function confirm(ids: string[], options: Where & { yes?: boolean }): Promise<void> {
  const opened = openMesh(options);
  await syncStore(opened.folder, performance.now() + PATIENCE, 0);
  const all = await settledHolds(opened);
  const stray = ids.find((id) => !all.some((hold) => hold.id === id));
  if (stray) throw new Failure(`Nothing is held under "${stray}".`, '`mesh confirm` lists what is, with the ids.', 1);
  const chosen = all.filter(({ id }) => ids.length === 0 || ids.includes(id));
  if (chosen.length === 0) return print([['Nothing is held.']]);
  print([[toned('strong', 'Held')], ...indented(chosen.flatMap(holdLines))]);
  if (!options.yes && !(await agrees(chosen.length))) throw new Failure('Nothing was confirmed.', undefined, 1);
  for (const { id } of chosen) await sendRequest(opened.folder, { kind: 'confirm', subject: id });
  print([[`Confirmed ${count(chosen.length, 'change')}.`]]);
  const further = (await settledHolds(opened)).filter(({ id }) => !all.some((hold) => hold.id === id));
  if (further.length > 0)
    print(
      [['That has led to more holds. Run `mesh confirm` again:'], ...indented(further.flatMap(holdLines))],
      process.stderr,
    );
}

export function holdsIn(records: Records): Held[] {
  const found = stageTypes
    .flatMap((type) => records.list(type))
    .flatMap(({ holds = [], conditions }) =>
      holds.map((hold) => ({
        ...hold,
        detail: readyOf(conditions)?.detail ?? [],
        summary: readyOf(conditions)?.message,
      })),
    );
  return [...new Map(found.map((hold) => [hold.id, hold])).values()];
}

function holdLines({ id, message, detail }: Held): Line[] {
  return [
    [toned('dim', id), `  ${message}`],
    ...indented(
      atMost(
        detail.map((line) => [line]),
        200,
      ),
      id.length + 4,
    ),
  ];
}

async function settledHolds({ state }: Opened): Promise<Held[]> {
  const news = new News(state);
  await news.catchUp(marksOf(state), performance.now() + PATIENCE).finally(news.stop);
  return holdsIn(new Records(state));
}

async function agrees(amount: number): Promise<boolean> {
  if (!process.stdin.isTTY) {
    throw new Failure(
      'Nothing was confirmed, because there is no terminal to ask on.',
      'Run `mesh confirm --yes` if you mean it.',
      1,
    );
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.on('close', () => resolve('')));
  const asked = terminal.question(`Let ${amount === 1 ? 'it' : `all ${amount}`} go ahead? [y/N] `).catch(() => '');
  return /^y(es)?$/i.test((await Promise.race([asked, closed]).finally(() => terminal.close())).trim());
}
