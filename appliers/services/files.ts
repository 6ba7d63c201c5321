import { watch } from 'node:fs';
import { chmod, lstat, mkdir, open, readFile, rename, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../resources/failure.ts';
import { run } from '../program.ts';
import { complaint, Setback } from '../setback.ts';
import type { ServiceFile } from './manager.ts';

/** In every definition that we write. One without it is somebody else's. */
export const MARK = '# Written by Meshwright, which undoes any edit.';

/** What a service of ours needs beside its definition. */
export const SERVICE_FOLDER = '/etc/mesh-services';

export async function authorOf(path: string): Promise<'us' | 'another' | 'nobody'> {
  const text = await textOf(path);
  return text === undefined ? 'nobody' : text.includes(MARK) ? 'us' : 'another';
}

export async function differing(files: ServiceFile[]): Promise<ServiceFile[]> {
  const same = await Promise.all(
    files.map(async ({ path, text, mode }) => {
      if ((await textOf(path)) !== text) return false;
      return text === undefined || ((await lstat(path)).mode & 0o777) === mode;
    }),
  );
  return files.filter((_, index) => !same[index]);
}

/** Each is replaced whole, and is on disk before the next. */
export async function writeFiles(files: ServiceFile[]): Promise<void> {
  for (const { path, text, mode, owner } of files) {
    if (text === undefined) await rm(path, { force: true });
    else await replace(path, text, mode, owner);
  }
}

export async function removeFiles(paths: string[]): Promise<void> {
  for (const path of paths) await rm(path, { force: true });
  await rmdir(SERVICE_FOLDER).catch(() => {});
}

/** Calls `changed` with the names of entries that change. A folder that is missing is left to the sweep. */
export function watchFolders(folders: string[], changed: (entry: string) => void): () => void {
  const watchers = folders.flatMap((folder) => {
    try {
      return [watch(folder, (_event, entry) => entry && changed(entry)).on('error', () => {})];
    } catch {
      return [];
    }
  });
  return () => watchers.forEach((watcher) => watcher.close());
}

async function textOf(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return undefined;
  });
}

async function replace(path: string, text: string, mode: number, owner?: string): Promise<void> {
  const folder = dirname(path);
  if (await mkdir(folder, { recursive: true })) await chmod(folder, 0o755);
  const temporary = join(folder, `.${basename(path)}.new`);
  const file = await open(temporary, 'w', 0o600);
  try {
    await file.writeFile(text);
    await file.chmod(mode);
    await file.sync();
    const given = owner ? await run(['chown', '--', owner, temporary]) : undefined;
    if (given && given.code !== 0) {
      const fix = 'Create that user on the node, or name another.';
      throw new Setback({ state: 'failed', reason: 'NoSuchUser', message: complaint(given), fix });
    }
    await rename(temporary, path);
  } finally {
    await file.close();
    await rm(temporary, { force: true });
  }
  const parent = await open(folder, 'r');
  await parent.sync().finally(() => parent.close());
}
