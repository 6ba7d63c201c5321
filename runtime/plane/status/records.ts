import type { Kind } from '../../../resources/kinds/index.ts';
import { instances } from '../../../resources/records/instance.ts';
import { type Resource, resources, type StoreStatus, storeStatus } from '../../../resources/records/resource.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { State } from '../state/state.ts';
import { type Skim, skimOf } from './skim.ts';

export type Source = Pick<State, 'get' | 'keys'>;

/** Depends on nothing but what it reads through `records`, the time included, so its result can be kept. */
export type Derivation<T> = (records: Records, key: string) => T;

/** One look at the state. Each record is read once, so that all that is said of it agrees. */
export class Records {
  readonly #source: Source;
  readonly #documents = new Map<string, Document | undefined>();
  readonly #keys = new Map<string, string[]>();
  readonly #derived = new Map<Derivation<unknown>, Map<string, unknown>>();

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
    return this.derive(instanceGroups, '').get(`${assignment}.`) ?? [];
  }

  instancesOn(node: string): string[] {
    return this.derive(instanceGroups, '').get(`.${node}`) ?? [];
  }

  /** Worked out once. The result is shared, and must not be changed. */
  derive<T>(derivation: Derivation<T>, key: string): T {
    const known = this.#derived.get(derivation) ?? new Map<string, unknown>();
    this.#derived.set(derivation, known);
    if (!known.has(key)) known.set(key, derivation(this, key));
    return known.get(key) as T;
  }

  /** As `derive`, for what reads much of the mesh. Even a look at one resource takes it from the cache. */
  shared<T>(derivation: Derivation<T>, key: string): T {
    return this.derive(derivation, key);
  }

  /** The only way for a status to depend on the clock. */
  isNowBetween(from: number, until: number): boolean {
    const now = Date.now();
    return now >= from && now < until;
  }

  /** In no order. Not for a derivation. */
  *skims(type: RecordType): Iterable<Skim> {
    for (const document of this.list(type)) yield skimOf(type, document);
  }
}

/** `ASSIGNMENT.` and `.NODE`, of an instance's key. */
export function groupsOf(key: string): string[] {
  const dot = key.indexOf('.');
  return [key.slice(0, dot + 1), key.slice(dot)];
}

function instanceGroups(records: Records): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const key of records.keys(instances))
    for (const group of groupsOf(key)) if (!groups.get(group)?.push(key)) groups.set(group, [key]);
  return groups;
}
