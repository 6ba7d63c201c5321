import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Failure, messageOf } from '../../../resources/failure.ts';

export const KEY_SOURCES = 'Give it on stdin, with --key-file, or in MESH_RECOVERY_KEY.';
export const KEY_PATTERN = /AGE-SECRET-KEY-1[0-9A-Z]*/i;

/** Never from an argument, which every user of the machine can read. Text around the key is passed over. */
export async function readRecoveryKey(file: string | undefined, stdinIsFree: boolean): Promise<string> {
  const given = file === undefined ? process.env.MESH_RECOVERY_KEY || (stdinIsFree ? await ask() : '') : read(file);
  const secretKey = KEY_PATTERN.exec(given)?.[0].toUpperCase();
  if (!secretKey) throw new Failure('No recovery key was given: one starts with AGE-SECRET-KEY-1.', KEY_SOURCES);
  return secretKey;
}

function read(file: string): string {
  if (KEY_PATTERN.test(file))
    throw new Failure('--key-file takes the name of a file, not the key itself.', KEY_SOURCES);
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new Failure(`${file} cannot be read: ${messageOf(error)}.`, KEY_SOURCES);
  }
}

async function ask(): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  const unseen = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: unseen, terminal: true });
  process.stderr.write('Recovery key (not shown): ');
  const abandoned = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const typed = await Promise.race([terminal.question('').catch(() => ''), abandoned]);
  terminal.close();
  process.stderr.write('\n');
  return typed;
}
