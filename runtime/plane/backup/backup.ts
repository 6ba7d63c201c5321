import { randomBytes } from 'node:crypto';
import { createWriteStream, existsSync, readFileSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Failure, isFailure, messageOf } from '../../../resources/failure.ts';
import type { Where } from '../../protocol/location.ts';
import { requireIdentity } from '../keys/identity.ts';
import { syncFolder } from '../../platform/synced-file.ts';
import { locate } from '../store/locate.ts';
import { AGE_MAGIC, type ArchivedFile, writeArchive } from './archive.ts';
import { filesBelow, type Snapshot, takeSnapshot, unlessGone } from './snapshot.ts';

export interface BackupOptions {
  /** A file, or a stream. */
  to: string | Writable;
  /** Told of each file of the state that is damaged, and is saved as it is. */
  onDamaged(path: string): void;
}

/** Gives the mesh's id. The control plane may be running or not. */
export async function backup(where: Where, { to, onDamaged }: BackupOptions): Promise<string> {
  const { state } = locate(where);
  const { id, recipient } = requireIdentity(state);
  const snapshot = await takeSnapshot(state);
  const damaged = [...snapshot].flatMap(([path, { bytes }]) =>
    path.endsWith('.json') && !isJson(bytes) ? [path] : [],
  );
  const lost = damaged.find((path) => isLost(path, damaged));
  if (lost && typeof to === 'string' && existsSync(to)) {
    throw new Failure(
      `${join(state, lost)} is damaged and has no good copy, so ${to}, which may hold one, was not replaced.`,
      'Restore a backup, or name a new file to save the state as it is.',
    );
  }
  for (const path of damaged) onDamaged(path);
  const archive = await writeArchive(recipient, id, filesOf(state, snapshot));
  await (typeof to === 'string' ? save(resolve(to), archive) : pipeline(archive, to));
  return id;
}

export function recoveryKey(where: Where): string {
  return requireIdentity(locate(where).state).secretKey;
}

/** Content that no record mentions is only waiting to be collected. */
function* filesOf(state: string, snapshot: Snapshot): Generator<ArchivedFile> {
  const mentioned = new Set<string>();
  for (const [path, { bytes }] of snapshot) {
    for (const digest of bytes.toString().match(/\b[0-9a-f]{64}\b/g) ?? []) mentioned.add(digest);
    yield { path, bytes };
  }
  for (const path of filesBelow(state, 'content').filter((path) => mentioned.has(basename(path)))) {
    const bytes = unlessGone(() => readFileSync(join(state, path)));
    if (bytes) yield { path, bytes };
  }
}

/** An earlier backup of the same name stays until this one is whole and on disk. */
async function save(path: string, archive: Readable): Promise<void> {
  const temporary = join(dirname(path), `.${basename(path)}.${randomBytes(4).toString('hex')}.tmp`);
  try {
    if (existsSync(path) && !(await isReplaceable(path))) {
      throw new Failure(`${path} exists, and is not a backup.`, 'Name another file.');
    }
    await pipeline(archive, createWriteStream(temporary, { flags: 'wx', mode: 0o600, flush: true }));
    await rename(temporary, path);
    await syncFolder(dirname(path));
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw isFailure(error) ? error : new Failure(`${path} was not written: ${messageOf(error)}.`, 'Name another file.');
  }
}

async function isReplaceable(path: string): Promise<boolean> {
  if (!statSync(path).isFile()) return false;
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(AGE_MAGIC.length)).finally(() => file.close());
  return bytesRead === 0 || buffer.toString() === AGE_MAGIC;
}

/** Keys are kept once, and the records that cannot be derived again twice. */
function isLost(path: string, damaged: string[]): boolean {
  return path.startsWith('keys/') || (path.startsWith('spare/') && damaged.includes(path.replace('spare', 'records')));
}

function isJson(bytes: Buffer): boolean {
  try {
    JSON.parse(bytes.toString());
    return true;
  } catch {
    return false;
  }
}
