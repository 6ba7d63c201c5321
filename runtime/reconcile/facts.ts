import { isDeepStrictEqual } from 'node:util';
import type { Document, Entry, RecordType } from '../../resources/records/record.ts';
import type { Index, Tools, View } from '../../resources/stage.ts';
import { Dependencies, type Reader } from './dependencies.ts';
import { entries, Table } from './table.ts';

type Compute = (view: View, argument: string, tools: Tools) => unknown;

interface Derived extends Reader {
  fact: string;
  compute: Compute;
  argument: string;
  result?: { value: unknown } | { error: unknown };
}

/** All that one stage may read, and who has read which part of it. */
export class Facts {
  readonly #stage: string;
  readonly #tools: Tools;
  readonly #tables: Map<string, Table>;
  readonly #dependencies = new Dependencies();
  readonly #computeIds = new Map<Compute, number>();
  readonly #derived = new Map<string, Derived>();
  readonly #stale = new Set<Derived>();

  constructor(stage: string, types: RecordType[], tools: Tools) {
    this.#stage = stage;
    this.#tools = tools;
    this.#tables = new Map(types.map((type) => [type.name, new Table(type)]));
  }

  table(type: RecordType): Table {
    const table = this.#tables.get(type.name);
    if (!table) throw new Error(`the ${this.#stage} stage read ${type.name} records, and does not declare that it reads them`);
    return table;
  }

  set(type: RecordType, key: string, document: Document | undefined): void {
    for (const fact of this.table(type).set(key, document)) this.#dependencies.changed(fact);
  }

  forget(reader: Reader): void {
    this.#dependencies.forget(reader);
  }

  /** Computes again what was derived from changed facts, so that its readers learn whether it differs. */
  refresh(): void {
    for (const derived of this.#stale) {
      if (this.#dependencies.isRead(derived.fact)) this.#compute(derived);
      else {
        this.#stale.delete(derived);
        this.#derived.delete(derived.fact);
        this.forget(derived);
      }
    }
  }

  /** Starts the reader's list of facts afresh. */
  viewFor(reader: Reader): View {
    this.forget(reader);
    const read = (fact: string): void => this.#dependencies.add(reader, fact);
    return {
      get: <T>(type: RecordType<T>, key: string) => this.table(type).one(key, 'v', read)?.value as T | undefined,
      document: <T>(type: RecordType<T>, key: string) => this.table(type).one(key, 'd', read) as Document<T> | undefined,
      list: <T>(type: RecordType<T>) => this.table(type).all(read) as Entry<T>[],
      glance: <T>(type: RecordType<T>) => this.table(type).all((fact) => fact.startsWith('x') && read(fact)) as Entry<T>[],
      find: <T>(index: Index<T>, tag: string) => entries(this.table(index.type).tagged(index, tag, read)) as Entry<T>[],
      derive: <R>(compute: (view: View, argument: string, tools: Tools) => R, argument = '') =>
        this.#derive(compute, argument, read) as R,
      operations: (node) =>
        [...this.#tables.values()].flatMap((table) =>
          table.tagged('operations', node, read).flatMap(({ type, key, operations = [] }) =>
            operations.filter((it) => it.node === node).map((operation) => ({ owner: `${type}/${key}`, operation })),
          ),
        ),
    };
  }

  #derive(compute: Compute, argument: string, read: (fact: string) => void): unknown {
    if (!this.#computeIds.has(compute)) this.#computeIds.set(compute, this.#computeIds.size);
    const fact = `m ${this.#computeIds.get(compute)} ${argument}`;
    const derived: Derived = this.#derived.get(fact) ?? {
      fact,
      compute,
      argument,
      facts: [],
      invalidate: () => void this.#stale.add(derived),
    };
    this.#derived.set(fact, derived);
    const result = derived.result && !this.#stale.has(derived) ? derived.result : this.#compute(derived);
    read(fact);
    if ('error' in result) throw result.error;
    return result.value;
  }

  #compute(derived: Derived): NonNullable<Derived['result']> {
    this.#stale.delete(derived);
    let result: NonNullable<Derived['result']>;
    try {
      result = { value: derived.compute(this.viewFor(derived), derived.argument, this.#tools) };
    } catch (error) {
      result = { error };
    }
    if (derived.result && isDeepStrictEqual(derived.result, result)) return derived.result;
    derived.result = result;
    this.#dependencies.changed(derived.fact);
    return result;
  }
}
