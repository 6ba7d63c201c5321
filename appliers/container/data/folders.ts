import { mkdir, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../../../resources/failure.ts';
import { hostPaths } from '../../../resources/paths.ts';
import { run } from '../../program.ts';
import { complaint, diskFull, Setback } from '../../setback.ts';

/** Where a role's image volumes and the notes on its data are. */
export function folderOf(role: string | undefined): string | undefined {
  const [, id, container] = /^(\w[\w.-]*)\/(\w[\w.-]*)$/.exec(role ?? '') ?? [];
  return id && container && hostPaths.volumes(id, container);
}

/** An instance's folder is closed to the machine's other users, and the one above it is not. */
export async function makeFolder(path: string): Promise<void> {
  await mkdir(hostPaths.dataOf(''), { recursive: true });
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** None for a folder that is not there. */
export function entriesOf(path: string): Promise<string[]> {
  return readdir(path).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return [];
  });
}

/** Empties one folder into another, which stays the folder that it is, since a container may have it mounted. */
export async function moveContent(from: string, to: string): Promise<void> {
  try {
    for (const name of await entriesOf(from)) await rename(join(from, name), join(to, name));
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    await copyContent(from, to);
    await must(['sync', '-f', to]);
    for (const name of await entriesOf(from)) await rm(join(from, name), { recursive: true });
  }
}

/** With owners, modes and links. */
export function copyContent(from: string, to: string): Promise<void> {
  return must(['cp', '-a', '--', `${from}/.`, to]);
}

/** Runs a program on data, for as long as it takes. */
export async function must(argv: string[]): Promise<void> {
  const ran = await run(argv, { timeout: 0 });
  const message = `cannot prepare its data: ${complaint(ran, 1)}`;
  if (ran.code !== 0) throw diskFull(message) ?? new Setback({ state: 'failed', reason: 'DataNotPrepared', message });
}

export async function readNote<T>(path: string): Promise<T | undefined> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
  });
  if (!text) return undefined;
  const { format, note } = JSON.parse(text) as { format: number; note: T };
  if (format !== 1) throw new Error(`${path} is in format ${format}, and this release reads up to format 1`);
  return note;
}

export async function writeNote(path: string, note: unknown): Promise<void> {
  await makeFolder(dirname(path));
  const file = await open(`${path}.new`, 'w', 0o600);
  try {
    await file.writeFile(JSON.stringify({ format: 1, note }));
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(`${path}.new`, path);
}
