import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { State } from '../state/state.ts';

/** The records of one type that another writer keeps, in memory and up to date. */
export class Mirror<T> {
  readonly stop: () => void;
  readonly #documents = new Map<string, Document<T>>();
  readonly #listeners: ((key: string) => void)[] = [];

  constructor(state: State, type: RecordType<T>) {
    this.stop = state.watch([type], ({ changes, whole }) => {
      const changed = new Set(whole ? this.#documents.keys() : []);
      if (whole) this.#documents.clear();
      for (const { key, document } of changes) {
        if (document) this.#documents.set(key, document as Document<T>);
        else this.#documents.delete(key);
        changed.add(key);
      }
      for (const key of changed) this.#listeners.forEach((listener) => listener(key));
    });
  }

  get(key: string): Document<T> | undefined {
    return this.#documents.get(key);
  }

  keys(): string[] {
    return [...this.#documents.keys()];
  }

  onChange(listener: (key: string) => void): void {
    this.#listeners.push(listener);
  }
}
