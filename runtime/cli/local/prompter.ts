import { createInterface } from 'node:readline/promises';
import { Failure } from '../../../resources/failure.ts';
import type { Prompter } from '../../host/main.ts';

/** With `yes`, it only tells. */
export function terminalPrompter(yes = false): Prompter {
  return { tell: (text) => void process.stderr.write(`${text}\n`), agree: yes ? async () => undefined : agree };
}

/** Asks on a terminal. Without one, it fails and names --yes. */
async function agree(warning: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Failure(`${warning} Nothing was changed.`, 'To agree to that, join again with --yes.', 1);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${warning} Join? [y/N] `).catch(() => ''), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new Failure('Not joined. Nothing was changed.', 'The token can still be used.', 1);
}
