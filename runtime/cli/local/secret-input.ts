import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { Failure } from '../../../resources/failure.ts';
import { SECRET_BYTES } from '../../../resources/secret-text.ts';

/** Standard input byte for byte, or at a terminal one line that is not shown. */
export async function readSecret(name: string): Promise<Uint8Array> {
  if (process.stdin.isTTY) return Buffer.from(await ask(`Value for ${name} (not shown): `));
  let value = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    value = Buffer.concat([value, chunk as Buffer]);
    if (value.length > SECRET_BYTES) break;
  }
  if (/^[^\n]+\n$/.test(value.toString())) {
    process.stderr.write(
      'The value ends with a newline, which is kept. If it came from `echo`, use `printf %s` instead.\n',
    );
  }
  return value;
}

function ask(prompt: string): Promise<string> {
  const hidden = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: hidden, terminal: true });
  process.stderr.write(prompt);
  const typed: string[] = [];
  return new Promise((resolve, reject) => {
    // A pasted text arrives at once, so its further lines are seen before the input is closed.
    lines.on('line', (line) => typed.push(line) === 1 && setTimeout(() => lines.close(), 30));
    lines.on('SIGINT', () => {
      reject(new Failure('Nothing was written.'));
      lines.close();
    });
    lines.on('close', () => {
      process.stderr.write('\n');
      if (typed.length > 1 || lines.line)
        reject(new Failure('A value that is typed is one line, ended by Enter.', 'Pipe a longer one in from a file.'));
      else resolve(typed[0] ?? '');
    });
  });
}
