import { compare } from '../../../resources/digest.ts';
import type { Kind } from '../../../resources/kinds/index.ts';
import { instances } from '../../../resources/records/instance.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { type Resource, resources, type StoreStatus, storeStatus } from '../../../resources/records/resource.ts';
import type { State } from '../state/state.ts';

export type Source = Pick<State, 'get' | 'keys'>;

/** One look at the state. Each record is read once, so that all that is said of it agrees. */
export class Records {
  readonly #source: Source;
  readonly #documents = new Map<string, Document | undefined>();
  readonly #keys = new Map<string, string[]>();
  readonly #instances: Map<string, string[]>[] = [];

  constructor(source: Source) {
    this.#source = source;
  }

  document<T>(type: RecordType<T>, key: string): Document<T> | undefined {
    const id = `${type.name}/${key}`;
    if (!this.#documents.has(id)) this.#documents.set(id, this.#source.get(type, key));
    return this.#documents.get(id) as Document<T> | undefined;
  }

  value<T>(type: RecordType<T>, key: string): T | undefined {
    return this.document(type, key)?.value;
  }

  /** Opens no record. */
  keys(type: RecordType): string[] {
    if (!this.#keys.has(type.name)) this.#keys.set(type.name, this.#source.keys(type));
    return this.#keys.get(type.name)!;
  }

  list<T>(type: RecordType<T>): Document<T>[] {
    return this.keys(type).flatMap((key) => this.document(type, key) ?? []);
  }

  /** A deleted one too, while its tombstone lasts. */
  resource<K extends Kind>(kind: K, name: string): Resource<K> | undefined {
    return this.value<Resource<K>>(resources[kind], name);
  }

  get store(): StoreStatus | undefined {
    return this.value(storeStatus, 'store');
  }

  /** Those that are being removed too, which no placement lists. */
  instancesOf(assignment: string): string[] {
    return this.#instancesBy(0).get(assignment) ?? [];
  }

  instancesOn(node: string): string[] {
    return this.#instancesBy(1).get(node) ?? [];
  }

  #instancesBy(half: 0 | 1): Map<string, string[]> {
    if (this.#instances[half]) return this.#instances[half];
    const groups = new Map<string, string[]>();
    for (const key of this.keys(instances)) {
      const dot = key.indexOf('.');
      const name = half === 0 ? key.slice(0, dot) : key.slice(dot + 1);
      if (!groups.get(name)?.push(key)) groups.set(name, [key]);
    }
    return (this.#instances[half] = groups);
  }
}

/** Keeps these types in memory, for whoever looks at all of them again and again. Others are read from `state`. */
export function mirror(state: State, types: RecordType[], changed: () => void): Source & { stop(): void } {
  const tables = new Map(types.map(({ name }) => [name, new Map<string, Document>()]));
  const stop = state.watch(types, ({ journal, changes, whole }) => {
    if (whole) for (const type of types) if (type.journal === journal) tables.get(type.name)?.clear();
    for (const { type, key, document } of changes) {
      if (document) tables.get(type.name)?.set(key, document);
      else tables.get(type.name)?.delete(key);
    }
    changed();
  });
  return {
    get: <T>(type: RecordType<T>, key: string) =>
      tables.has(type.name) ? (tables.get(type.name)?.get(key) as Document<T> | undefined) : state.get(type, key),
    keys: (type) => (tables.has(type.name) ? [...tables.get(type.name)!.keys()].sort(compare) : state.keys(type)),
    stop,
  };
}
