import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fastq from 'fastq';
import { type Digest, digestOfBytes } from '../../../resources/digest.ts';
import { codeOf } from '../../../resources/failure.ts';
import type { ContentStore } from './state.ts';
import { replaceFile, syncFolder } from '../../platform/synced-file.ts';

/** Files named by their digest. A file whose bytes no longer match its name counts as absent. */
export function openContent(folder: string): ContentStore {
  const pathOf = (digest: Digest): string | undefined =>
    /^[0-9a-f]{64}$/.test(digest) ? join(folder, digest) : undefined;

  function get(digest: Digest): Uint8Array | undefined {
    const path = pathOf(digest);
    try {
      const bytes = path === undefined ? undefined : readFileSync(path);
      return bytes && digestOfBytes(bytes) === digest ? bytes : undefined;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  function put(bytes: Uint8Array): Digest {
    const digest = digestOfBytes(bytes);
    const path = join(folder, digest);
    if (get(digest)) {
      // Its age tells the collector that it is in use again.
      utimesSync(path, new Date(), new Date());
      return digest;
    }
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const temporary = join(folder, `.${randomBytes(8).toString('hex')}.tmp`);
    try {
      writeFileSync(temporary, bytes, { mode: 0o600, flush: true });
      renameSync(temporary, path);
    } finally {
      rmSync(temporary, { force: true });
    }
    const handle = openSync(folder, 'r');
    try {
      fsyncSync(handle);
    } finally {
      closeSync(handle);
    }
    return digest;
  }

  async function putAll(all: Iterable<Uint8Array>): Promise<void> {
    const absent = new Map<Digest, Uint8Array>();
    for (const bytes of all) {
      const digest = digestOfBytes(bytes);
      if (get(digest)) utimesSync(join(folder, digest), new Date(), new Date());
      else absent.set(digest, bytes);
    }
    const queue = fastq.promise(
      ([digest, bytes]: [Digest, Uint8Array]) => replaceFile(join(folder, digest), bytes),
      16,
    );
    const failed = (await Promise.allSettled([...absent].map((it) => queue.push(it)))).find(
      (it) => it.status === 'rejected',
    );
    if (failed) throw failed.reason;
    if (absent.size > 0) await syncFolder(folder);
  }

  return { put, putAll, get, has: (digest) => existsSync(pathOf(digest) ?? '') };
}
