import type { RecordType } from '../../../resources/sdk/record.ts';
import type { Source } from '../../../resources/sdk/stage.ts';
import { forget, type Reader } from './dependencies.ts';
import type { Facts } from './facts.ts';

interface Asker extends Reader {
  source: Source;
  key: string;
}

/** Finds a stage's keys, by asking its sources about each record that is new to them. */
export class Sources {
  readonly #facts: Facts;
  /** By record. One is kept only while it waits to be asked, or its answer rests on something that it read. */
  readonly #askers: Map<Source, Map<string, Asker>>;
  readonly #due = new Set<Asker>();

  constructor(sources: Source[], facts: Facts) {
    this.#facts = facts;
    this.#askers = new Map(sources.map((source) => [source, new Map()]));
  }

  changed(type: RecordType, key: string, exists: boolean): void {
    for (const [source, askers] of this.#askers) {
      if (source.type.name !== type.name) continue;
      const asker: Asker = askers.get(key) ?? { source, key, facts: [], invalidate: () => void this.#due.add(asker) };
      if (exists) {
        askers.set(key, asker);
        this.#due.add(asker);
      } else {
        askers.delete(key);
        this.#due.delete(asker);
        forget(asker);
      }
    }
  }

  ask(found: (key: string) => void, failed?: (key: string, error: unknown) => void): void {
    for (const asker of this.#due) {
      this.#due.delete(asker);
      try {
        asker.source.keys(asker.key, this.#facts.viewFor(asker)).forEach((key) => found(key));
      } catch (error) {
        failed?.(asker.key, error);
      }
      if (asker.facts.length === 0) this.#askers.get(asker.source)?.delete(asker.key);
    }
  }
}
