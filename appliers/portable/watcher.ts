import { type FSWatcher, statSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';

interface Watch {
  watcher?: FSWatcher;
  inode?: number;
  /** By id, the names in this folder that it cares for. Null is any event at all. */
  ids: Map<string, string | null>;
}

/** Tells which shapes an event may be about. A folder is watched, because a file that is replaced loses its watch. */
export class Watcher {
  readonly #watches = new Map<string, Watch>();
  readonly #watched = new Map<string, string[]>();
  #notify?: (id: string) => void;

  /** Gives a way to stop. */
  listen(notify: (id: string) => void): () => void {
    this.#notify = notify;
    return () => {
      this.#notify = undefined;
      for (const id of [...this.#watched.keys()]) this.forget(id);
    };
  }

  /** Call it again after each change. `itself` also watches the file, which is all that a bind mount tells. */
  follow(id: string, paths: string[], itself?: string): void {
    if (!this.#notify) return;
    const wanted = new Map<string, string | null>();
    // Of several in one folder, as of a link and its file, any event counts.
    for (const path of new Set(paths)) wanted.set(dirname(path), wanted.has(dirname(path)) ? null : basename(path));
    if (itself !== undefined) wanted.set(itself, null);
    for (const path of this.#watched.get(id) ?? []) if (!wanted.has(path)) this.#leave(id, path);
    this.#watched.set(id, [...wanted.keys()]);
    for (const [path, name] of wanted) {
      const entry = this.#watches.get(path) ?? { ids: new Map() };
      this.#watches.set(path, entry);
      entry.ids.set(id, name);
      this.#arm(path, entry);
    }
  }

  forget(id: string): void {
    for (const path of this.#watched.get(id) ?? []) this.#leave(id, path);
    this.#watched.delete(id);
  }

  #leave(id: string, path: string): void {
    const entry = this.#watches.get(path);
    entry?.ids.delete(id);
    if (entry?.ids.size !== 0) return;
    entry.watcher?.close();
    this.#watches.delete(path);
  }

  #arm(path: string, entry: Watch): void {
    try {
      const { ino } = statSync(path);
      if (entry.watcher && entry.inode === ino) return;
      entry.watcher?.close();
      entry.inode = ino;
      entry.watcher = watch(path, { persistent: false }, (_event, name) => {
        const itself = name === null || name === basename(path);
        // It may have been deleted, and a successor can get the same inode.
        if (itself) entry.inode = undefined;
        for (const [id, own] of entry.ids) if (itself || own === null || own === name) this.#notify?.(id);
      }).on('error', () => (entry.inode = undefined));
    } catch {
      // It is not there yet, or the machine is out of watches. The sweep stands behind this.
      entry.inode = undefined;
    }
  }
}
