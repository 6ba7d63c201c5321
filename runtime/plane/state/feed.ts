import { compare } from '../../../resources/digest.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { JournalReader } from './journal.ts';
import type { RecordFiles } from './records.ts';
import { shareParts } from './sharing.ts';
import type { Batch, Change, Mark } from './state.ts';

interface Watcher {
  names: Set<string>;
  listener(batch: Batch): void;
}

interface Held {
  documents: Map<string, Document>;
  /** Of the type's folders when they were last read whole. */
  stamp: string | undefined;
}

/** One journal as one process follows it. All its watchers get the same objects, so a record is parsed and held once. */
export class Feed {
  readonly #journal: string;
  readonly #files: RecordFiles;
  /** Absent for a journal that this process writes, and tells the feed of itself. */
  readonly #reader: JournalReader | undefined;
  readonly #types = new Map<string, RecordType>();
  readonly #held = new Map<string, Held>();
  readonly #watchers = new Set<Watcher>();
  #mark: Mark | undefined;

  constructor(journal: string, path: string, files: RecordFiles, own: boolean) {
    [this.#journal, this.#files] = [journal, files];
    const reader = new JournalReader(path);
    this.#mark = reader.skip();
    if (own) reader.close();
    else this.#reader = reader;
  }

  get watched(): boolean {
    return this.#watchers.size > 0;
  }

  /** Delivers all that there is before it returns. Gives a way to stop. */
  watch(types: RecordType[], listener: (batch: Batch) => void): () => void {
    this.catchUp();
    for (const type of types) if (!this.#held.has(type.name)) this.#load(type);
    const watcher = { names: new Set(types.map(({ name }) => name)), listener };
    this.#watchers.add(watcher);
    this.#tellWhole(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** In the order of their keys. Undefined for a type that nobody has watched. */
  list(type: RecordType): Document[] | undefined {
    const documents = this.#held.get(type.name)?.documents;
    return documents && [...documents.values()].sort((a, b) => compare(a.key, b.key));
  }

  catchUp(): void {
    const found = this.#reader?.read(this.#types);
    if (found !== 'lost') return found?.mark && this.tell(found.changes, found.mark);
    this.#mark = this.#reader?.skip();
    this.#types.forEach((type) => this.#load(type));
    this.#watchers.forEach((watcher) => this.#tellWhole(watcher));
  }

  tell(changes: Change[], mark: Mark): void {
    this.#mark = mark;
    for (const { type, key, document } of changes) {
      const documents = this.#held.get(type.name)?.documents;
      if (document) documents?.set(key, shareParts(type, document));
      else documents?.delete(key);
    }
    for (const { names, listener } of this.#watchers) {
      listener({ journal: this.#journal, changes: changes.filter(({ type }) => names.has(type.name)), mark });
    }
  }

  close(): void {
    this.#reader?.close();
  }

  /** Every writer starts with a new journal, and mostly no file has changed. They are then not read a second time. */
  #load(type: RecordType): void {
    const stamp = this.#files.stamp(type);
    if (stamp !== undefined && stamp === this.#held.get(type.name)?.stamp) return;
    const documents = this.#files.list(type);
    this.#types.set(type.name, type);
    this.#held.set(type.name, {
      documents: new Map(documents.map((document) => [document.key, document])),
      // A damaged file may be mended in place, which its folder does not show.
      stamp: documents.some(({ damaged }) => damaged) ? undefined : stamp,
    });
  }

  #tellWhole({ names, listener }: Watcher): void {
    const changes = [...this.#types.values()]
      .filter(({ name }) => names.has(name))
      .flatMap((type) => (this.list(type) ?? []).map((document) => ({ type, key: document.key, document })));
    listener({ journal: this.#journal, changes, whole: true, mark: this.#mark });
  }
}
