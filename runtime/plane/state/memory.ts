import { compare, type Digest, digestOfBytes } from '../../../resources/digest.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { type Batch, type Change, type ContentStore, type Mark, nextMark, type State } from './state.ts';

/** State that is written nowhere, for `validate` and `diff`. It may start as a copy of another, which it never changes. */
export function memoryState(base?: State): State {
  const tables = new Map<string, Map<string, Document>>();
  const marks = new Map<string, Mark>();
  const watchers = new Set<(journal: string, changes: Change[], mark: Mark) => void>();

  function table<T>(type: RecordType<T>): Map<string, Document<T>> {
    const found = tables.get(type.name) ?? new Map(base?.list(type).map((document) => [document.key, document]));
    tables.set(type.name, found);
    return found as Map<string, Document<T>>;
  }

  const list = <T>(type: RecordType<T>): Document<T>[] =>
    [...table(type).values()].sort((a, b) => compare(a.key, b.key));

  return {
    get: (type, key) => table(type).get(key),
    keys: (type) => [...table(type).keys()].sort(compare),
    list,
    mark: (journal) => marks.get(journal),
    content: memoryContent(base?.content),

    async put(journal, changes, progress) {
      for (const { type, key, document } of changes) {
        if (document) table(type).set(key, document);
        else table(type).delete(key);
      }
      const mark = nextMark(marks.get(journal), changes.length > 0, progress);
      marks.set(journal, mark);
      watchers.forEach((watcher) => watcher(journal, changes, mark));
      return mark;
    },

    watch(types, listener: (batch: Batch) => void) {
      const names = new Set(types.map(({ name }) => name));
      const journals = new Set(types.map(({ journal }) => journal));
      const watcher = (journal: string, changes: Change[], mark: Mark): void => {
        if (journals.has(journal))
          listener({ journal, changes: changes.filter(({ type }) => names.has(type.name)), mark });
      };
      watchers.add(watcher);
      for (const journal of journals) {
        const changes = types
          .filter((type) => type.journal === journal)
          .flatMap((type) => list(type).map((document) => ({ type, key: document.key, document })));
        listener({ journal, changes, whole: true, mark: marks.get(journal) });
      }
      return () => void watchers.delete(watcher);
    },
  };
}

function memoryContent(base: ContentStore | undefined): ContentStore {
  const blobs = new Map<Digest, Uint8Array>();
  return {
    put(bytes) {
      const digest = digestOfBytes(bytes);
      blobs.set(digest, bytes);
      return digest;
    },
    async putAll(all) {
      for (const bytes of all) blobs.set(digestOfBytes(bytes), bytes);
    },
    get: (digest) => blobs.get(digest) ?? base?.get(digest),
    has: (digest) => blobs.has(digest) || (base?.has(digest) ?? false),
  };
}
