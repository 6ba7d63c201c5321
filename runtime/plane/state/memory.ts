import { compare, type Digest, digestOfBytes } from '../../../resources/digest.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { type Backing, type Follower, superseded } from './backing.ts';
import { cachedState } from './cache.ts';
import { byKey } from './feed.ts';
import { type ContentStore, type Mark, nextMark, type State } from './state.ts';

/** State that is written nowhere, for `validate` and `diff`. It may start as a copy of another, which it never changes. */
export function memoryState(base?: State): State {
  return cachedState(memoryBacking(base), { writes: 'all' });
}

export function memoryBacking(base?: State): Backing {
  const tables = new Map<string, Map<string, Document>>();
  const journals = new Map<string, { mark?: Mark; token: number; followers: Set<Follower> }>();

  function table<T>(type: RecordType<T>): Map<string, Document<T>> {
    const found = tables.get(type.name) ?? new Map(base?.list(type).map((document) => [document.key, document]));
    tables.set(type.name, found);
    return found as Map<string, Document<T>>;
  }

  function journalOf(name: string) {
    if (!journals.has(name)) journals.set(name, { token: 0, followers: new Set() });
    return journals.get(name)!;
  }

  return {
    content: memoryContent(base?.content),
    direct: {
      get: (type, key) => table(type).get(key),
      keys: (type) => [...table(type).keys()].sort(compare),
      list: (type) => byKey(table(type)),
      mark: (name) => journals.get(name)?.mark,
    },

    follow(name, follower) {
      const { followers, mark } = journalOf(name);
      const loaded = new Set<string>();
      followers.add(follower);
      follower.resumed(mark);
      return {
        load(types) {
          for (const type of types) if (!loaded.has(type.name)) follower.loaded(type, [...table(type).values()]);
          for (const type of types) loaded.add(type.name);
        },
        stop: () => void followers.delete(follower),
      };
    },

    takeOver(name) {
      const journal = journalOf(name);
      const token = ++journal.token;
      let isFirst = true;
      return {
        token: Promise.resolve(token),
        async commit(changes, progress) {
          if (journal.token !== token) throw superseded(name);
          for (const { type, key, document } of changes) {
            if (document) table(type).set(key, document);
            else table(type).delete(key);
          }
          const mark = nextMark(
            journal.mark,
            changes.length > 0,
            isFirst ? { ...progress, significant: true } : progress,
          );
          [journal.mark, isFirst] = [mark, false];
          journal.followers.forEach((follower) => follower.committed(changes, mark));
          return mark;
        },
      };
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
