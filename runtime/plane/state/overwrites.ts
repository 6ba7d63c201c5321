import { type FSWatcher, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';

export interface Overwrites {
  /** Also watches the types whose first record has been written since the last call. */
  extend(): void;
  stop(): void;
}

/** Tells the type of a record whose file is changed in place. A writer only renames, so that is in no journal. */
export function watchOverwrites(folder: string, listener: (type: string) => void): Overwrites {
  const watchers = new Map<string, FSWatcher>();
  const add = (type: string): void => {
    const watcher = watch(join(folder, 'records', type), { persistent: false }, (event, name) => {
      if (event === 'change' && name?.endsWith('.json')) listener(type);
    });
    watchers.set(type, watcher);
    watcher.on('error', () => watchers.delete(type));
  };
  return {
    extend() {
      try {
        for (const type of readdirSync(join(folder, 'records'))) if (!watchers.has(type)) add(type);
      } catch {
        // There is no record yet, or the system has no watch to spare.
      }
    },
    stop: () => watchers.forEach((watcher) => watcher.close()),
  };
}
