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
  readonly #places = new Map<string, string[]>();
  #notify?: (id: string) => void;

  /** Gives a way to stop. */
  listen(notify: (id: string) => void): () => void {
    this.#notify = notify;
    return () => {
      this.#notify = undefined;
      for (const id of [...this.#places.keys()]) this.forget(id);
    };
  }

  /** Call it again after each change. `itself` also watches the file, which is all that a bind mount tells. */
  follow(id: string, paths: string[], itself?: string): void {
    if (!this.#notify) return;
    const places = new Map<string, string | null>();
    // Of several in one folder, as of a link and its file, any event is heard.
    for (const path of new Set(paths)) places.set(dirname(path), places.has(dirname(path)) ? null : basename(path));
    if (itself !== undefined) places.set(itself, null);
    for (const place of this.#places.get(id) ?? []) if (!places.has(place)) this.#leave(id, place);
    this.#places.set(id, [...places.keys()]);
    for (const [place, name] of places) {
      const entry = this.#watches.get(place) ?? { ids: new Map() };
      this.#watches.set(place, entry);
      entry.ids.set(id, name);
      this.#arm(place, entry);
    }
  }

  forget(id: string): void {
    for (const place of this.#places.get(id) ?? []) this.#leave(id, place);
    this.#places.delete(id);
  }

  #leave(id: string, place: string): void {
    const entry = this.#watches.get(place);
    entry?.ids.delete(id);
    if (entry?.ids.size !== 0) return;
    entry.watcher?.close();
    this.#watches.delete(place);
  }

  #arm(place: string, entry: Watch): void {
    try {
      const { ino } = statSync(place);
      if (entry.watcher && entry.inode === ino) return;
      entry.watcher?.close();
      entry.inode = ino;
      entry.watcher = watch(place, { persistent: false }, (_event, name) => {
        const itself = name === null || name === basename(place);
        // It may have been deleted, and a successor can get the same inode.
        if (itself) entry.inode = undefined;
        for (const [id, wanted] of entry.ids) if (itself || wanted === null || wanted === name) this.#notify?.(id);
      }).on('error', () => (entry.inode = undefined));
    } catch {
      // It is not there yet, or the machine is out of watches. The sweep stands behind this.
      entry.inode = undefined;
    }
  }
}
