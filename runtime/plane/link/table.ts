import { equal } from '../../../resources/digest.ts';
import { messageOf } from '../../../resources/failure.ts';
import { type Document, documentOf, type RecordType } from '../../../resources/sdk/record.ts';
import type { Log } from '../../platform/log/entry.ts';
import type { State } from '../state/state.ts';

const RETRY = 1000;

/** The records of one type that the link writes, in memory. All that changes during one write goes into the next. */
export class Table<T> {
  /** Keys whose files could not be read. They are left as they are until they are set. */
  readonly damaged = new Set<string>();
  /** Why the last write failed, until one succeeds. */
  error: string | undefined;
  readonly #state: State;
  readonly #type: RecordType<T>;
  readonly #log: Log;
  readonly #values = new Map<string, T>();
  readonly #dirty = new Set<string>();
  #writing: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;

  constructor(state: State, type: RecordType<T>, log: Log) {
    [this.#state, this.#type, this.#log] = [state, type, log];
    for (const { key, value, damaged } of state.list(type)) {
      if (value !== undefined) this.#values.set(key, value);
      if (damaged === undefined) continue;
      this.damaged.add(key);
      log.error('a record cannot be read', { type: type.name, key, cause: damaged });
    }
  }

  get unsaved(): number {
    return this.#dirty.size;
  }

  get(key: string): T | undefined {
    return this.#values.get(key);
  }

  entries(): [string, T][] {
    return [...this.#values];
  }

  /** Seen here at once, and written until that succeeds. `undefined` deletes. */
  set(key: string, value: T | undefined): void {
    if (!this.damaged.delete(key) && equal(this.#values.get(key), value)) return;
    if (value === undefined) this.#values.delete(key);
    else this.#values.set(key, value);
    this.#dirty.add(key);
    this.#next ??= this.#schedule();
  }

  /** On disk when it resolves. If it cannot be saved, it is taken back, so that a full disk changes nothing. */
  async commit(key: string, value: T | undefined): Promise<void> {
    const before = this.get(key);
    this.set(key, value);
    const mine = this.get(key);
    await this.saved().catch((error: unknown) => {
      if (this.get(key) === mine) this.set(key, before);
      throw error;
    });
  }

  /** When all that has been set is on disk. */
  saved(): Promise<void> {
    return this.#dirty.size > 0 ? this.announce() : (this.#next ?? this.#writing);
  }

  /** Writes a batch even if it is empty, which tells the readers that this writer is there. */
  announce(): Promise<void> {
    return (this.#next ??= this.#schedule());
  }

  #schedule(): Promise<void> {
    const next = this.#writing
      .catch(() => undefined)
      .then(() => new Promise(setImmediate))
      .then(() => {
        [this.#writing, this.#next] = [next, undefined];
        return this.#write();
      });
    next.catch((error: unknown) => {
      if (this.error === undefined) this.#log.error('records cannot be saved', { type: this.#type.name, error });
      this.error = messageOf(error);
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => void this.announce(), RETRY).unref();
    });
    return next;
  }

  async #write(): Promise<void> {
    const [type, keys] = [this.#type, [...this.#dirty]];
    this.#dirty.clear();
    const documentAt = (key: string): Document | undefined =>
      this.#values.has(key) ? documentOf(type, key, this.#values.get(key)) : undefined;
    try {
      await this.#state.put(
        type.journal,
        keys.map((key) => ({ type, key, document: documentAt(key) })),
      );
      this.error = undefined;
    } catch (error) {
      keys.forEach((key) => this.#dirty.add(key));
      throw error;
    }
  }
}
