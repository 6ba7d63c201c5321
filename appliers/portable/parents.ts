import { chmodSync, existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../../resources/failure.ts';
import { groupCommit } from '../queues/group-commit.ts';
import { syncFolder } from './disk.ts';
import { keep, readKept } from './originals.ts';

/** The folders that we made only to hold something. Each goes when the last thing in it has. */
export class Parents {
  readonly #made: Set<string>;
  readonly #save: () => Promise<void>;
  /** Folders that are about to be written in. */
  readonly #inUse: string[] = [];

  constructor(stateFolder: string) {
    const place = join(stateFolder, 'parents.json');
    this.#made = new Set(readOrNone(place));
    this.#save = groupCommit(() => keep(place, { folders: [...this.#made].sort() }));
  }

  /** Runs `work` with the folders above `path` in place. Where it fails, they go again. */
  async holding(path: string, work: () => Promise<void>): Promise<void> {
    const folder = dirname(path);
    this.#inUse.push(folder);
    try {
      await this.#make(folder);
      await work();
    } finally {
      this.#inUse.splice(this.#inUse.indexOf(folder), 1);
      await this.tidy(folder);
    }
  }

  has(folder: string): boolean {
    return this.#made.has(folder);
  }

  /** It has a shape of its own now. */
  async release(folder: string): Promise<void> {
    if (this.#made.delete(folder)) await this.#save();
  }

  /** It has lost its shape, and is ours to remove once it is empty. */
  async take(folder: string): Promise<void> {
    this.#made.add(folder);
    await this.#save();
    await this.tidy(folder);
  }

  /** Removes this folder and those above it, as far as they are ours and empty. */
  async tidy(folder: string): Promise<void> {
    let at = folder;
    const isInUse = (): boolean => this.#inUse.some((used) => `${used}/`.startsWith(`${at}/`));
    for (; this.#made.has(at) && !isInUse() && removeIfEmpty(at); at = dirname(at)) this.#made.delete(at);
    if (at !== folder) await Promise.all([syncFolder(at), this.#save()]);
  }

  async #make(folder: string): Promise<void> {
    const missing: string[] = [];
    for (let at = folder; !existsSync(at); at = dirname(at)) missing.unshift(at);
    if (missing.length === 0) return;
    for (const path of missing) this.#made.add(path);
    await this.#save();
    for (const path of missing.filter((each) => !existsSync(each))) {
      mkdirSync(path);
      chmodSync(path, 0o755);
    }
    await Promise.all(missing.map((path) => syncFolder(dirname(path))));
  }
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}

/** Without this list, the worst that happens is that an empty folder stays. */
function readOrNone(place: string): string[] {
  try {
    return readKept<{ folders: string[] }>(place)?.folders ?? [];
  } catch {
    return [];
  }
}
