import { compare, equal } from '../../../resources/digest.ts';
import type { Document, Entry, RecordType } from '../../../resources/sdk/record.ts';
import type { Index } from '../../../resources/sdk/stage.ts';
import { type Reader, Readers } from './dependencies.ts';

interface Lookup {
  tags(document: Document): string[];
  /** Most tags have one key, which is kept without a set around it. */
  keys: Map<string, string | Set<string>>;
  readers: Readers;
}

/** The records of one type as a stage knows them. Each read is remembered, and `set` disturbs those that it concerns. */
export class Table {
  readonly type: RecordType;
  readonly documents = new Map<string, Document>();
  readonly #damaged = new Map<string, string>();
  readonly #lookups = new Map<Index<unknown> | 'operations', Lookup>();
  readonly #readers = { value: new Readers(), document: new Readers(), list: new Readers(), damage: new Readers() };
  /** By field, and then by key. */
  readonly #memberReaders = new Map<string, Map<string, Readers>>();
  #sorted: Entry<unknown>[] | undefined;

  constructor(type: RecordType) {
    this.type = type;
  }

  set(key: string, document: Document | undefined): void {
    const before = this.documents.get(key);
    if (document) this.documents.set(key, document);
    else this.documents.delete(key);
    const damageChanged = before?.damaged !== document?.damaged;
    const valueChanged = damageChanged || !equal(before?.value, document?.value);
    const readers = this.#readers;
    if (readers.document.isRead(key) && (valueChanged || !equal(before, document))) readers.document.changed(key);
    if (damageChanged) readers.damage.changed();
    if (document?.damaged) this.#damaged.set(key, document.damaged);
    else this.#damaged.delete(key);
    if (valueChanged) {
      if (this.#sorted) place(this.#sorted, key, document?.value);
      readers.value.changed(key);
      readers.list.changed();
      this.#membersChanged(key, before, document);
    }
    for (const [index, lookup] of this.#lookups) {
      if (index === 'operations' ? equal(before?.operations, document?.operations) : !valueChanged) continue;
      const tags = [...(before ? leave(lookup, before) : []), ...(document ? enter(lookup, document) : [])];
      for (const tag of tags) lookup.readers.changed(tag);
    }
  }

  one(key: string, part: 'value' | 'document', reader: Reader): Document | undefined {
    const document = this.documents.get(key);
    // The record's own key is kept, and the caller's copy of it can go.
    this.#readers[part].add(reader, document?.key ?? key);
    if (document?.damaged) throw new Error(document.damaged);
    return document;
  }

  member(key: string, field: string, name: string, reader: Reader): unknown {
    const document = this.documents.get(key);
    if (document?.damaged) return this.one(key, 'value', reader);
    const byKey = this.#memberReaders.get(field) ?? new Map<string, Readers>();
    const readers = byKey.get(key) ?? new Readers();
    if (readers.empty) this.#memberReaders.set(field, byKey.set(key, readers));
    readers.add(reader, name);
    return memberOf(document, field, name);
  }

  all(reader: Reader, remembered: boolean): Entry<unknown>[] {
    if (remembered) this.#readers.list.add(reader);
    this.#requireWhole(reader);
    return (this.#sorted ??= entries([...this.documents.values()]).sort((a, b) => compare(a.key, b.key))).slice();
  }

  /** In the order of their keys. */
  tagged(index: Index<unknown> | 'operations', tag: string, reader: Reader): Document[] {
    const lookup = this.#lookups.get(index) ?? this.#build(index);
    lookup.readers.add(reader, tag);
    this.#requireWhole(reader);
    const keys = lookup.keys.get(tag);
    if (keys === undefined) return [];
    return (typeof keys === 'string' ? [keys] : [...keys].sort(compare)).map((key) => this.documents.get(key)!);
  }

  #membersChanged(key: string, before: Document | undefined, after: Document | undefined): void {
    for (const [field, byKey] of this.#memberReaders) {
      const readers = byKey.get(key);
      if (!readers || readers.empty) byKey.delete(key);
      for (const name of readers?.names() ?? []) {
        if (after?.damaged || !equal(memberOf(before, field, name), memberOf(after, field, name)))
          readers?.changed(name);
      }
    }
  }

  /** With a record unreadable, a search would be a partial read that passes for a whole one. */
  #requireWhole(reader: Reader): void {
    for (const cause of this.#damaged.values()) {
      this.#readers.damage.add(reader);
      throw new Error(cause);
    }
  }

  #build(index: Index<unknown> | 'operations'): Lookup {
    const lookup: Lookup = {
      tags: ({ key, value, operations = [] }) =>
        index === 'operations'
          ? [...new Set(operations.map(({ node }) => node))]
          : value === undefined
            ? []
            : index.tags(value, key),
      keys: new Map(),
      readers: new Readers(),
    };
    for (const document of this.documents.values()) enter(lookup, document);
    this.#lookups.set(index, lookup);
    return lookup;
  }
}

export function entries(documents: Document[]): Entry<unknown>[] {
  return documents.filter(({ value }) => value !== undefined).map(({ key, value }) => ({ key, value }));
}

function memberOf(document: Document | undefined, field: string, name: string): unknown {
  const members = (document?.value as Record<string, Record<string, unknown> | undefined> | undefined)?.[field];
  return members && Object.hasOwn(members, name) ? members[name] : undefined;
}

function place(sorted: Entry<unknown>[], key: string, value: unknown): void {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]!.key < key) low = middle + 1;
    else high = middle;
  }
  sorted.splice(low, sorted[low]?.key === key ? 1 : 0, ...(value === undefined ? [] : [{ key, value }]));
}

function enter({ tags: tagsOf, keys }: Lookup, document: Document): string[] {
  const tags = tagsOf(document);
  for (const tag of tags) {
    const known = keys.get(tag);
    if (known instanceof Set) known.add(document.key);
    else keys.set(tag, known === undefined ? document.key : new Set([known, document.key]));
  }
  return tags;
}

function leave({ tags: tagsOf, keys }: Lookup, document: Document): string[] {
  const tags = tagsOf(document);
  for (const tag of tags) {
    const known = keys.get(tag);
    if (known instanceof Set) known.delete(document.key);
    if (known === document.key || (known instanceof Set && known.size === 0)) keys.delete(tag);
  }
  return tags;
}
