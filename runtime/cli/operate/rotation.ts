import { createInterface } from 'node:readline/promises';
import { Failure } from '../../../resources/failure.ts';

/** Before a generated secret is replaced. A script has nobody to ask, so it is told and goes on. */
export async function warnOfStoredValue(name: string, variable: string, yes = false): Promise<void> {
  process.stderr.write(
    `Rotating gives ${name} a new ${variable}, and the mesh forgets the old one. If the app has stored the old value\n` +
      'itself, as a database does at its first start, or has encrypted data with it, it will still look ready and\n' +
      `no longer work until you change that too. Keep the old value first: \`mesh secret get ${name}/${variable}\`.\n`,
  );
  if (yes || !process.stdin.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.on('close', () => resolve('')));
  const asked = terminal.question('Rotate it? [y/N] ').catch(() => '');
  const answer = await Promise.race([asked, closed]).finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('Nothing was rotated.', undefined, 1);
}
