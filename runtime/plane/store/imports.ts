// What `mesh import` keeps in the state folder, so that one run can finish or undo another's take-over.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readDocument, writeDocument } from '../../platform/document.ts';
import { lockState } from '../../platform/lock.ts';
import { requireIdentity } from '../keys/identity.ts';

export interface ImportJournal<Entry> {
  read(): Entry | undefined;
  write(entry: Entry): Promise<void>;
  remove(): void;
}

export function importJournal<Entry extends { format: 1 }>(state: string, name: string): ImportJournal<Entry> {
  const path = join(state, 'imports', `${name}.json`);
  return {
    read: () => readDocument<Entry>(path),
    write: (entry) => writeDocument(path, entry),
    remove: () => rmSync(path, { force: true }),
  };
}

/** One take-over at a time. Gives a way to let go. */
export function lockImports(state: string): Promise<() => void> {
  requireIdentity(state);
  return lockState(state, 'import');
}
