import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Adapter, Low, LowSync } from 'lowdb';
import { codeOf, Failure, messageOf } from '../../resources/failure.ts';
import { replaceFile, syncFolder } from './synced-file.ts';

export interface Versioned {
  format: number;
}

/** Undefined only where there is no such file. One that is damaged, or newer than `format`, is a `Failure`. */
export function readDocument<T extends Versioned>(path: string, format = 1): T | undefined {
  const adapter = new SyncingFile<T>(path);
  const database = new LowSync<T | null>({ read: () => adapter.readNow(format), write: () => undefined }, null);
  database.read();
  return database.data ?? undefined;
}

/** On disk when it resolves, unless the caller takes on syncing the folder once for many documents. */
export async function writeDocument<T extends Versioned>(
  path: string,
  data: T,
  folderSynced = true,
  staging?: string,
): Promise<void> {
  await new Low(new SyncingFile<T>(path, staging), data).write();
  if (folderSynced) await syncFolder(dirname(path));
}

export function isNewerFormat(error: unknown): boolean {
  return codeOf(error) === 'NEWER_FORMAT';
}

/** lowdb's own file adapter never syncs, shares one temporary name and forgets the file's mode. */
class SyncingFile<T extends Versioned> implements Adapter<T> {
  readonly #path: string;
  readonly #staging: string | undefined;

  constructor(path: string, staging?: string) {
    this.#path = path;
    this.#staging = staging;
  }

  async read(): Promise<T | null> {
    return this.readNow(Infinity);
  }

  readNow(format: number): T | null {
    let data: T;
    try {
      data = JSON.parse(readFileSync(this.#path, 'utf8')) as T;
      if (typeof data.format !== 'number') throw new Error('it has no format version');
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return null;
      // A parser's message quotes the text, which may be a secret.
      const cause = error instanceof SyntaxError ? 'it is cut short or damaged' : messageOf(error);
      throw new Failure(`${this.#path} cannot be read: ${cause}.`, 'Put it back from a backup.');
    }
    if (data.format <= format) return data;
    const failure = new Failure(
      `${this.#path} is in format ${data.format}, and this release reads up to format ${format}. It was left untouched.`,
      'Run the release of Meshwright that wrote it, or a later one.',
    );
    throw Object.assign(failure, { code: 'NEWER_FORMAT' });
  }

  write(data: T): Promise<void> {
    return replaceFile(this.#path, `${JSON.stringify(data)}\n`, this.#staging);
  }
}
