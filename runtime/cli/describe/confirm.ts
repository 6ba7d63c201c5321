import { createInterface } from 'node:readline/promises';
import { Failure } from '../../../resources/failure.ts';
import { count } from '../../platform/words.ts';
import type { Held } from '../../protocol/api/status.ts';
import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { atMost, indented, type Line, print, toned } from './text/lines.ts';

export async function confirm(ids: string[], options: Where & { yes?: boolean }): Promise<void> {
  const api = apiOf(options);
  const holds = async (): Promise<Held[]> => (await api.call('GET /v1/holds', {})).items;
  const all = await holds();
  const stray = ids.find((id) => !all.some((hold) => hold.id === id));
  if (stray) throw new Failure(`Nothing is held under "${stray}".`, '`mesh confirm` lists what is, with the ids.', 1);
  const chosen = all.filter(({ id }) => ids.length === 0 || ids.includes(id));
  if (chosen.length === 0) return print([['Nothing is held.']]);
  print([[toned('strong', 'Held')], ...indented(chosen.flatMap(holdLines))]);
  if (!options.yes && !(await agrees(chosen.length))) throw new Failure('Nothing was confirmed.', undefined, 1);
  for (const { id } of chosen) await api.call('POST /v1/holds/{id}/confirm', { id });
  print([[`Confirmed ${count(chosen.length, 'change')}.`]]);
  const further = (await holds()).filter(({ id }) => !all.some((hold) => hold.id === id));
  if (further.length > 0)
    print(
      [['That has led to more holds. Run `mesh confirm` again:'], ...indented(further.flatMap(holdLines))],
      process.stderr,
    );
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
