import { randomUUID } from 'node:crypto';
import {
  close,
  closeSync,
  constants,
  existsSync,
  fdatasync,
  fsync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '../../resources/failure.ts';

const [syncData, syncAll] = [promisify(fdatasync), promisify(fsync)];

/**
 * Replaces a file whole or not at all. Its new name lasts only once `syncFolder` has followed. Only the sync waits for
 * the disk, so only that goes to another thread: handing a call over costs more than making any of the others.
 * The file is made in `staging` if that is given, and nothing is replaced once that folder is gone.
 */
export async function replaceFile(
  path: string,
  data: string | Uint8Array | AsyncIterable<Uint8Array>,
  staging?: string,
): Promise<void> {
  const folder = dirname(path);
  const temporary = join(staging ?? folder, `.${randomUUID().replaceAll('-', '')}.tmp`);
  if (staging && !existsSync(folder)) await makeFolder(folder);
  let file: number;
  try {
    file = openSync(temporary, 'wx', 0o600);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' || staging) throw error;
    await makeFolder(folder);
    file = openSync(temporary, 'wx', 0o600);
  }
  try {
    if (typeof data === 'string' || data instanceof Uint8Array) writeFileSync(file, data);
    else for await (const piece of data) writeFileSync(file, piece);
    await syncData(file);
    renameOver(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  } finally {
    closeSync(file);
  }
}

export async function syncFolder(path: string): Promise<void> {
  const folder = openSync(path, 'r');
  try {
    await syncAll(folder);
  } finally {
    closeSync(folder);
  }
}

/** Private to its owner, and on disk when it resolves. */
export async function writeSynced(path: string, data: string | Uint8Array): Promise<void> {
  await replaceFile(path, data);
  await syncFolder(dirname(path));
}

/** Freeing the old file's blocks can wait for the disk. While that file is open, it is left to whichever thread closes it. */
function renameOver(from: string, path: string): void {
  let old: number | undefined;
  try {
    if (existsSync(path)) old = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    // One that cannot be opened is replaced all the same.
  }
  try {
    renameSync(from, path);
  } finally {
    if (old !== undefined) close(old, () => undefined);
  }
}

async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  for (let made = path; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}
