import { type FSWatcher, type Stats, watch } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { codeOf } from '../../../resources/failure.ts';

/** Watches a store folder by folder. What it reports is a hint of where to look, and some hints never come. */
export class Watchers {
  /** The system has no more watches to give, so only looking will find a change. */
  exhausted = false;
  readonly #root: string;
  readonly #hint: (path: string) => void;
  readonly #open = new Map<string, { id: string; watcher: FSWatcher }>();
  readonly #above: FSWatcher | undefined;

  constructor(root: string, hint: (path: string) => void) {
    this.#root = root;
    this.#hint = hint;
    // The store itself may be replaced, or be a link that is pointed elsewhere.
    this.#above = this.#start(dirname(root), (name) => name === basename(root) && hint('.'));
  }

  watch(path: string, stats: Stats): void {
    const id = `${stats.dev} ${stats.ino} ${stats.birthtimeMs}`;
    if (this.#open.get(path)?.id === id) return;
    this.#open.get(path)?.watcher.close();
    this.#open.delete(path);
    const absolute = join(this.#root, path);
    const watcher = this.#start(absolute, (name) => {
      // An event of the watched thing itself carries its own name. If it was deleted, its watch is dead.
      const itself = !stats.isDirectory() || name === null || name === basename(absolute);
      const open = this.#open.get(path);
      if (itself && open) open.id = '';
      this.#hint(itself ? path : posix.join(path, name));
    });
    if (watcher) this.#open.set(path, { id, watcher });
  }

  /** Ends the watches of `path` and all below it. */
  unwatch(path: string): void {
    if (!this.#open.has(path)) return;
    for (const [watched, { watcher }] of this.#open) {
      if (watched !== path && !watched.startsWith(`${path}/`)) continue;
      watcher.close();
      this.#open.delete(watched);
    }
  }

  close(): void {
    this.#above?.close();
    this.#open.forEach(({ watcher }) => watcher.close());
    this.#open.clear();
  }

  #start(absolute: string, onChange: (name: string | null) => void): FSWatcher | undefined {
    try {
      return watch(absolute, (_event, name) => onChange(name)).on('error', () => onChange(null));
    } catch (error) {
      this.exhausted ||= codeOf(error) === 'ENOSPC' || codeOf(error) === 'EMFILE';
      return undefined;
    }
  }
}
