import { compare, equal } from '../../resources/digest.ts';
import type { Document, Entry, RecordType } from '../../resources/records/record.ts';
import type { Index } from '../../resources/stage.ts';

interface Lookup {
  id: string;
  tags(document: Document): string[];
  keys: Map<string, Set<string>>;
}

/** The records of one type as a stage knows them. Each read names the fact that it rests on, and `set` those it changed. */
export class Table {
  readonly type: RecordType;
  readonly documents = new Map<string, Document>();
  readonly #damaged = new Map<string, string>();
  readonly #lookups = new Map<Index<unknown> | 'operations', Lookup>();
  #sorted: Entry<unknown>[] | undefined;

  constructor(type: RecordType) {
    this.type = type;
  }

  /** Gives the facts that changed. */
  set(key: string, document: Document | undefined): string[] {
    const before = this.documents.get(key);
    if (equal(before, document)) return [];
    if (document) this.documents.set(key, document);
    else this.documents.delete(key);
    const { name } = this.type;
    const facts = [`d ${name} ${key}`];
    const damageChanged = before?.damaged !== document?.damaged;
    if (damageChanged) facts.push(`x ${name}`);
    if (document?.damaged) this.#damaged.set(key, document.damaged);
    else this.#damaged.delete(key);
    const valueChanged = damageChanged || !equal(before?.value, document?.value);
    if (valueChanged) {
      this.#sorted = undefined;
      facts.push(`v ${name} ${key}`, `l ${name}`);
    }
    for (const [index, lookup] of this.#lookups) {
      if (index === 'operations' ? equal(before?.operations, document?.operations) : !valueChanged) continue;
      for (const tag of before ? lookup.tags(before) : []) {
        const keys = lookup.keys.get(tag);
        if (keys?.delete(key) && keys.size === 0) lookup.keys.delete(tag);
        facts.push(`${lookup.id} ${tag}`);
      }
      if (document) facts.push(...enter(lookup, document).map((tag) => `${lookup.id} ${tag}`));
    }
    return facts;
  }

  one(key: string, part: 'v' | 'd', read: (fact: string) => void): Document | undefined {
    read(`${part} ${this.type.name} ${key}`);
    const document = this.documents.get(key);
    if (document?.damaged) throw new Error(document.damaged);
    return document;
  }

  all(read: (fact: string) => void): Entry<unknown>[] {
    read(`l ${this.type.name}`);
    this.#requireWhole(read);
    return (this.#sorted ??= entries([...this.documents.values()])).slice();
  }

  tagged(index: Index<unknown> | 'operations', tag: string, read: (fact: string) => void): Document[] {
    const lookup = this.#lookups.get(index) ?? this.#build(index);
    read(`${lookup.id} ${tag}`);
    this.#requireWhole(read);
    return [...(lookup.keys.get(tag) ?? [])].sort(compare).flatMap((key) => this.documents.get(key) ?? []);
  }

  /** With a record unreadable, a search would be a partial read that passes for a whole one. */
  #requireWhole(read: (fact: string) => void): void {
    for (const cause of this.#damaged.values()) {
      read(`x ${this.type.name}`);
      throw new Error(cause);
    }
  }

  #build(index: Index<unknown> | 'operations'): Lookup {
    const lookup: Lookup = {
      id: `i ${this.type.name} ${this.#lookups.size}`,
      tags: ({ key, value, operations = [] }) =>
        index === 'operations' ? [...new Set(operations.map(({ node }) => node))] : value === undefined ? [] : index.tags(value, key),
      keys: new Map(),
    };
    for (const document of this.documents.values()) enter(lookup, document);
    this.#lookups.set(index, lookup);
    return lookup;
  }
}

export function entries(documents: Document[]): Entry<unknown>[] {
  return documents.flatMap(({ key, value }) => (value === undefined ? [] : [{ key, value }])).sort((a, b) => compare(a.key, b.key));
}

function enter(lookup: Lookup, document: Document): string[] {
  const tags = lookup.tags(document);
  for (const tag of tags) lookup.keys.set(tag, (lookup.keys.get(tag) ?? new Set<string>()).add(document.key));
  return tags;
}
