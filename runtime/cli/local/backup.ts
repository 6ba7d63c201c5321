import { createReadStream, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { Failure } from '../../../resources/failure.ts';
import { loadBackup, type Restored } from '../../plane/main.ts';
import type { Where } from '../command.ts';
import { KEY_PATTERN, KEY_SOURCES, readRecoveryKey } from './recovery-key.ts';

export interface RestoreOptions extends Where {
  keyFile?: string;
  keyOnly?: boolean;
}

/** With no file, to stdout unless that is a terminal. */
export async function backup(file: string | undefined, where: Where): Promise<void> {
  const dated = `mesh-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.backup`;
  const target = file ?? (process.stdout.isTTY ? dated : '-');
  if (target === '-' && process.stdout.isTTY)
    throw new Failure('A backup is not text.', 'Name a file, or redirect it.');
  const onDamaged = (path: string): void =>
    void process.stderr.write(`warning: ${path} is damaged, and is saved as it is.\n`);
  const id = await (await loadBackup()).backup(where, { to: target === '-' ? process.stdout : target, onDamaged });
  process.stderr.write(
    `Backed up mesh ${id}${target === '-' ? '' : ` to ${target}`}. ` +
      'Restoring takes the store and the recovery key, which `mesh recovery-key` prints: keep both elsewhere.\n',
  );
}

export async function printRecoveryKey(where: Where): Promise<void> {
  process.stdout.write(`${(await loadBackup()).recoveryKey(where)}\n`);
}

export async function restore(file: string | undefined, options: RestoreOptions): Promise<void> {
  checkArguments(file, options);
  const archive = file === undefined ? undefined : archiveAt(file);
  const readKey = (): Promise<string> => readRecoveryKey(options.keyFile, file !== '-');
  report(await (await loadBackup()).restore(options, { archive, readKey }));
}

function archiveAt(file: string): { name: string; open(): Readable } {
  return file === '-'
    ? { name: 'stdin', open: () => process.stdin }
    : { name: file, open: () => createReadStream(file) };
}

function checkArguments(file: string | undefined, { keyOnly = false }: RestoreOptions): void {
  if (file && KEY_PATTERN.test(file)) throw new Failure('The recovery key is never taken as an argument.', KEY_SOURCES);
  if (keyOnly === (file !== undefined)) throw new Failure('Name a backup, or pass --key-only if there is none.');
  if (file === undefined || file === '-') return;
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found || found.isDirectory())
    throw new Failure(`There is no file ${file}.`, 'Name one that `mesh backup` wrote.');
}

function report({ state, header, link }: Restored): void {
  process.stdout.write(
    header
      ? `Restored mesh ${header.mesh}, as of ${header.createdAt}, into ${state}.\n`
      : `Restored the mesh's key into ${state}.\n`,
  );
  const hosts = header
    ? `Hosts come back by themselves once it answers at ${link ?? 'its old address'}.`
    : 'Each machine must join again, and generated secrets will be new.';
  process.stderr.write(
    `Start it with \`mesh up\`. ${hosts}\nA node that runs anything else is sent nothing until \`mesh confirm\`, which shows the changes.\n`,
  );
}
