import { isDeepStrictEqual } from 'node:util';
import type { Document, Entry, RecordType } from '../../../resources/sdk/record.ts';
import type { Index, Member, Tools, View } from '../../../resources/sdk/stage.ts';
import { forget, type Reader, Readers } from './dependencies.ts';
import { entries, Table } from './table.ts';

type Compute = (view: View, argument: string, tools: Tools) => unknown;

/** What one function has computed, and who read it, by argument. */
interface Family {
  compute: Compute;
  results: Map<string, Derived>;
  readers: Readers;
  stale: Set<Derived>;
}

class Derived implements Reader {
  facts: Reader['facts'] = [];
  result: { value: unknown } | { error: unknown } | undefined;
  readonly family: Family;
  readonly argument: string;

  constructor(family: Family, argument: string) {
    this.family = family;
    this.argument = argument;
  }

  invalidate(): void {
    this.family.stale.add(this);
  }
}

/** All that one stage may read, and who has read which part of it. */
export class Facts {
  readonly #stage: string;
  readonly #tools: Tools;
  readonly #tables: Map<string, Table>;
  readonly #families = new Map<Compute, Family>();
  readonly #stale = new Set<Derived>();

  constructor(stage: string, types: RecordType[], tools: Tools) {
    this.#stage = stage;
    this.#tools = tools;
    this.#tables = new Map(types.map((type) => [type.name, new Table(type)]));
  }

  table(type: RecordType): Table {
    const table = this.#tables.get(type.name);
    if (!table)
      throw new Error(`the ${this.#stage} stage read ${type.name} records, and does not declare that it reads them`);
    return table;
  }

  set(type: RecordType, key: string, document: Document | undefined): void {
    this.table(type).set(key, document);
  }

  /** Computes again what was derived from changed facts, so that its readers learn whether it differs. */
  refresh(): void {
    for (const derived of this.#stale) {
      if (derived.family.readers.isRead(derived.argument)) this.#compute(derived);
      else {
        this.#stale.delete(derived);
        derived.family.results.delete(derived.argument);
        forget(derived);
      }
    }
  }

  /** Starts the reader's list of facts afresh. */
  viewFor(reader: Reader): View {
    forget(reader);
    return {
      get: <T>(type: RecordType<T>, key: string) => this.table(type).one(key, 'value', reader)?.value as T | undefined,
      member: <T, F extends keyof T & string>(type: RecordType<T>, key: string, field: F, name: string) =>
        this.table(type).member(key, field, name, reader) as Member<T[F]> | undefined,
      document: <T>(type: RecordType<T>, key: string) =>
        this.table(type).one(key, 'document', reader) as Document<T> | undefined,
      list: <T>(type: RecordType<T>) => this.table(type).all(reader, true) as Entry<T>[],
      listUntracked: <T>(type: RecordType<T>) => this.table(type).all(reader, false) as Entry<T>[],
      find: <T>(index: Index<T>, tag: string) =>
        entries(this.table(index.type).tagged(index, tag, reader)) as Entry<T>[],
      derive: <R>(compute: (view: View, argument: string, tools: Tools) => R, argument = '') =>
        this.#derive(compute, argument, reader) as R,
      operations: (node) => this.#operations(node, reader),
    };
  }

  #operations(node: string, reader: Reader): ReturnType<View['operations']> {
    const found = [];
    for (const table of this.#tables.values()) {
      for (const { type, key, operations = [] } of table.tagged('operations', node, reader)) {
        const owner = `${type}/${key}`;
        for (const operation of operations) if (operation.node === node) found.push({ owner, operation });
      }
    }
    return found;
  }

  #derive(compute: Compute, argument: string, reader: Reader): unknown {
    let family = this.#families.get(compute);
    if (!family)
      this.#families.set(
        compute,
        (family = { compute, results: new Map(), readers: new Readers(), stale: this.#stale }),
      );
    let derived = family.results.get(argument);
    if (!derived) family.results.set(argument, (derived = new Derived(family, argument)));
    const result = derived.result && !this.#stale.has(derived) ? derived.result : this.#compute(derived);
    family.readers.add(reader, derived.argument);
    if ('error' in result) throw result.error;
    return result.value;
  }

  #compute(derived: Derived): NonNullable<Derived['result']> {
    const { family, argument } = derived;
    this.#stale.delete(derived);
    let result: NonNullable<Derived['result']>;
    try {
      result = { value: family.compute(this.viewFor(derived), argument, this.#tools) };
    } catch (error) {
      result = { error };
    }
    if (derived.result && isDeepStrictEqual(derived.result, result)) return derived.result;
    derived.result = result;
    family.readers.changed(argument);
    return result;
  }
}
