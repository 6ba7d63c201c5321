import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, renameSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import fastq from 'fastq';
import { compare, digestOfBytes } from '../../../resources/digest.ts';
import { codeOf, messageOf } from '../../../resources/failure.ts';
import { type Document, RECORD_FORMAT, type RecordType } from '../../../resources/sdk/record.ts';
import { isNewerFormat, readDocument, writeDocument } from '../../platform/document.ts';
import { shareParts } from './sharing.ts';
import type { Change } from './state.ts';
import { syncFolder } from '../../platform/synced-file.ts';

/** Milliseconds. Some file systems keep times to the second. */
const CLOCK_GRAIN = 1500;

/** The records on disk: `records/<type>/<key>.json`, and an irreplaceable one again below `spare/`. */
export class RecordFiles {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get<T>(type: RecordType<T>, key: string): Document<T> | undefined {
    return this.#read(type, fileName(key));
  }

  keys(type: RecordType): string[] {
    return this.#names(type)
      .map((name) => keyOf(name) ?? this.#read(type, name)?.key ?? name)
      .sort(compare);
  }

  list<T>(type: RecordType<T>): Document<T>[] {
    return this.#names(type)
      .flatMap((name) => this.#read(type, name) ?? [])
      .sort((a, b) => compare(a.key, b.key));
  }

  /** Changes when a record of the type is written or deleted. Undefined while the last change is too new to tell. */
  stamp(type: RecordType): string | undefined {
    const folders = places(type).map((place) =>
      statSync(join(this.#folder, place, type.name), { throwIfNoEntry: false }),
    );
    if (folders.some((stats) => stats && Date.now() - stats.ctimeMs < CLOCK_GRAIN)) return undefined;
    return folders.map((stats) => `${stats?.ino} ${stats?.ctimeMs}`).join(' ');
  }

  /** Syncs each file, and each folder once. With `staging`, a record is changed only while that folder exists. */
  async write(changes: Change[], staging?: string): Promise<void> {
    const folders = new Set<string>();
    const queue = fastq.promise(async ({ type, key, document }: Change) => {
      for (const place of places(type).reverse()) {
        const path = join(this.#folder, place, type.name, fileName(key));
        if (document) await writeDocument(path, document, false, staging);
        else await remove(path, staging);
        folders.add(dirname(path));
      }
    }, 16);
    // All are let finish, so that no late write lands on top of a retry.
    const failed = (await Promise.allSettled(changes.map((change) => queue.push(change)))).find(
      (it) => it.status === 'rejected',
    );
    if (failed) throw failed.reason;
    await Promise.all([...folders].map((folder) => syncFolder(folder).catch(unlessMissing)));
  }

  #read<T>(type: RecordType<T>, name: string): Document<T> | undefined {
    let damaged: string | undefined;
    for (const place of places(type)) {
      try {
        const document = readDocument<Document<T>>(join(this.#folder, place, type.name, name), RECORD_FORMAT);
        if (document) return shareParts(type, document);
      } catch (error) {
        if (isNewerFormat(error)) throw error;
        damaged ??= messageOf(error);
      }
    }
    return damaged === undefined
      ? undefined
      : { format: RECORD_FORMAT, type: type.name, key: keyOf(name) ?? name, damaged };
  }

  #names(type: RecordType): string[] {
    const names = places(type).flatMap((place) => {
      try {
        return readdirSync(join(this.#folder, place, type.name));
      } catch (error) {
        unlessMissing(error);
        return [];
      }
    });
    return [...new Set(names)].filter((name) => name.endsWith('.json') && !name.startsWith('.'));
  }
}

async function remove(path: string, staging: string | undefined): Promise<void> {
  if (!existsSync(path)) return;
  const moved = staging === undefined ? path : join(staging, randomUUID());
  renameSync(path, moved);
  await rm(moved, { force: true });
}

function places(type: RecordType): string[] {
  return type.irreplaceable ? ['records', 'spare'] : ['records'];
}

/** A key too long for a file name is stored under its digest. */
function fileName(key: string): string {
  const encoded = encodeURIComponent(key).replace(/^\./, '%2E');
  return `${encoded.length > 240 ? `=${digestOfBytes(key)}` : encoded}.json`;
}

function keyOf(name: string): string | undefined {
  return name.startsWith('=') ? undefined : decodeURIComponent(name.slice(0, -'.json'.length));
}

function unlessMissing(error: unknown): void {
  if (codeOf(error) !== 'ENOENT') throw error;
}
