import { compare } from '../../../../resources/digest.ts';
import { instances } from '../../../../resources/records/instance.ts';
import type { Document, RecordType } from '../../../../resources/sdk/record.ts';
import { groupsOf, type Source } from '../records.ts';
import { type Skim, skimOf } from '../skim.ts';
import { Input } from './cells.ts';

const UNREAD = -1;

/** A record that exists, or one that was looked for. It holds none of the record. */
export class Entry extends Input implements Skim {
  exists = false;
  flags = UNREAD;
  newest = 0;
  readonly key: string;

  constructor(key: string) {
    super();
    this.key = key;
  }

  get unread(): boolean {
    return this.exists && this.flags === UNREAD;
  }
}

export class KeyList extends Input {
  keys: string[] | undefined = undefined;
}

/** Which records of one type there are, and who has read each. */
export class Catalog {
  readonly entries = new Map<string, Entry>();
  readonly #type: RecordType;
  readonly #source: Source;
  readonly #all = new KeyList();
  /** Of instances only: by assignment and by node, so that a new one disturbs only those two. */
  readonly #groups = new Map<string, KeyList>();
  #listed = false;

  constructor(type: RecordType, source: Source) {
    this.#type = type;
    this.#source = source;
  }

  entry(key: string): Entry {
    let entry = this.entries.get(key);
    if (!entry) this.entries.set(key, (entry = new Entry(key)));
    return entry;
  }

  open(entry: Entry): Document | undefined {
    // Looking for a file that is not there costs more than reading one.
    this.list();
    const document = entry.exists ? this.#source.get(this.#type, entry.key) : undefined;
    const { flags = 0, newest = 0 } = document ? skimOf(this.#type, document) : {};
    [entry.flags, entry.newest] = [flags, newest];
    return document;
  }

  all(): KeyList {
    this.list();
    this.#all.keys ??= [...this.entries.values()].flatMap(({ key, exists }) => (exists ? [key] : [])).sort(compare);
    return this.#all;
  }

  group(name: string): KeyList {
    this.list();
    return this.#group(name);
  }

  list(): void {
    if (this.#listed) return;
    const keys = new Set(this.#source.keys(this.#type));
    for (const entry of this.entries.values()) if (!keys.has(entry.key)) this.#setExists(entry, false);
    for (const key of keys) this.#setExists(this.entry(key), true);
    this.#listed = true;
  }

  changed(key: string, deleted: boolean): void {
    const entry = this.#listed ? this.entry(key) : this.entries.get(key);
    if (!entry) return;
    entry.flags = UNREAD;
    entry.changed();
    if (this.#listed) this.#setExists(entry, !deleted);
  }

  /** Any of them may have changed. Gives how many there are. */
  lost(): number {
    for (const entry of this.entries.values()) {
      entry.flags = UNREAD;
      entry.changed();
    }
    this.relist();
    return this.entries.size;
  }

  relist(): void {
    if (!this.#listed) return;
    this.#listed = false;
    try {
      this.list();
    } catch {
      // Those who need the list try again, and are told why not.
      [this.#all, ...this.#groups.values()].forEach((list) => list.changed());
    }
  }

  /** Forgets what does not exist and is missed by nobody. */
  sweep(): void {
    for (const [key, { exists, readers }] of this.entries) if (!exists && !readers) this.entries.delete(key);
    for (const [name, { keys, readers }] of this.#groups) if (keys!.length === 0 && !readers) this.#groups.delete(name);
  }

  #setExists(entry: Entry, exists: boolean): void {
    if (entry.exists === exists) return;
    entry.exists = exists;
    this.#all.keys = undefined;
    this.#all.changed();
    for (const name of this.#type.name === instances.name ? groupsOf(entry.key) : []) {
      const group = this.#group(name);
      const keys = group.keys!;
      const after = keys.findLastIndex((key) => compare(key, entry.key) < 0) + 1;
      group.keys = exists ? keys.toSpliced(after, 0, entry.key) : keys.toSpliced(after, 1);
      group.changed();
    }
  }

  #group(name: string): KeyList {
    let group = this.#groups.get(name);
    if (!group) this.#groups.set(name, (group = Object.assign(new KeyList(), { keys: [] })));
    return group;
  }
}
