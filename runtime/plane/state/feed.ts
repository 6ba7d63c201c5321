import { compare } from '../../../resources/digest.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Backing, Follower, Subscription } from './backing.ts';
import { shareParts } from './sharing.ts';
import type { Batch, Change, Mark } from './state.ts';

interface Watcher {
  names: Set<string>;
  listener(batch: Batch): void;
}

/** The cache of one journal in one process. All its watchers get the same objects, so a record is held once. */
export class Feed implements Follower {
  mark: Mark | undefined;
  readonly #journal: string;
  readonly #held = new Map<string, { type: RecordType; documents: Map<string, Document> }>();
  readonly #watchers = new Set<Watcher>();
  readonly subscription: Subscription;

  constructor(journal: string, backing: Backing) {
    this.#journal = journal;
    this.subscription = backing.follow(journal, this);
  }

  get watched(): boolean {
    return this.#watchers.size > 0;
  }

  /** Delivers all that there is of these types, which are loaded, before it returns. Gives a way to stop. */
  watch(types: RecordType[], listener: (batch: Batch) => void): () => void {
    const watcher = { names: new Set(types.map(({ name }) => name)), listener };
    this.#watchers.add(watcher);
    this.#tellWhole(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** By key. Undefined for a type that is not loaded. */
  documents<T>(type: RecordType<T>): ReadonlyMap<string, Document<T>> | undefined {
    return this.#held.get(type.name)?.documents as Map<string, Document<T>> | undefined;
  }

  loaded(type: RecordType, documents: Document[]): void {
    this.#held.set(type.name, { type, documents: new Map(documents.map((document) => [document.key, document])) });
  }

  committed(changes: Change[], mark: Mark): void {
    this.mark = mark;
    for (const { type, key, document } of changes) {
      const documents = this.#held.get(type.name)?.documents;
      if (document) documents?.set(key, shareParts(type, document));
      else documents?.delete(key);
    }
    for (const { names, listener } of this.#watchers) {
      listener({ journal: this.#journal, changes: changes.filter(({ type }) => names.has(type.name)), mark });
    }
  }

  resumed(mark: Mark | undefined): void {
    this.mark = mark;
    this.#watchers.forEach((watcher) => this.#tellWhole(watcher));
  }

  #tellWhole({ names, listener }: Watcher): void {
    const changes = [...this.#held.values()]
      .filter(({ type }) => names.has(type.name))
      .flatMap(({ type, documents }) => byKey(documents).map((document) => ({ type, key: document.key, document })));
    listener({ journal: this.#journal, changes, whole: true, mark: this.mark });
  }
}

export function byKey<T>(documents: ReadonlyMap<string, Document<T>>): Document<T>[] {
  return [...documents.values()].sort((a, b) => compare(a.key, b.key));
}
