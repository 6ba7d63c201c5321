import { equal } from '../../resources/digest.ts';
import { messageOf } from '../../resources/failure.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';
import { groupCommit } from './group-commit.ts';
import type { Entry, Inventory, Signal } from './inventory.ts';
import type { HostDeps } from './host-deps.ts';

/** What only records the past waits this long, to share a write and to stay out of the way of what is urgent. */
const SAVE_DELAY = 200;

/** Keeps the inventory, and knows how much of it is on disk. */
export class InventoryStore {
  readonly inventory: Inventory;
  readonly #deps: HostDeps;
  readonly #commit: () => Promise<void>;
  readonly #owedSince = new Map<string, number>();
  #edits = 0;
  #saved = 0;
  #cancelSave?: () => void;
  #closed = false;

  constructor(deps: HostDeps) {
    this.#deps = deps;
    this.inventory = deps.inventory;
    this.#commit = groupCommit(async () => {
      const edits = this.#edits;
      if (this.#closed) throw new Error('the host is stopping');
      if (edits > this.#saved) await deps.save(this.inventory);
      this.#saved = edits;
    });
  }

  entry(id: string): Entry | undefined {
    return Object.hasOwn(this.inventory.entries, id) ? this.inventory.entries[id] : undefined;
  }

  /** Notes that this version is about to touch the machine, or is in place. */
  enter(shape: Declared): Entry {
    const entry = this.entry(shape.id);
    if (entry?.shape.digest === shape.digest) return entry;
    this.edited();
    return (this.inventory.entries[shape.id] = { shape, memory: entry?.memory });
  }

  noteReady(shape: Declared, report: ShapeReport): void {
    const entry = this.enter(shape);
    if (equal(entry.ready, report)) return;
    entry.ready = report;
    this.edited();
  }

  forget(id: string): void {
    if (!this.entry(id) && !this.owed(id)) return;
    delete this.inventory.entries[id];
    delete this.inventory.owed[id];
    this.edited();
  }

  owed(id: string): Signal | undefined {
    return Object.hasOwn(this.inventory.owed, id) ? this.inventory.owed[id] : undefined;
  }

  owe(id: string, signal: Signal): void {
    this.inventory.owed[id] = this.owed(id) === 'restart' ? 'restart' : signal;
    this.edited();
    this.#owedSince.set(id, this.#edits);
  }

  /** Gives a way to settle what is owed now. It does nothing if more has come to be owed in between. */
  settlement(id: string): () => void {
    const since = this.#owedSince.get(id);
    return () => {
      if (!this.owed(id) || this.#owedSince.get(id) !== since) return;
      delete this.inventory.owed[id];
      this.#owedSince.delete(id);
      this.edited();
    };
  }

  edited(): void {
    this.#edits++;
    if (this.#closed) return;
    this.#cancelSave ??= this.#deps.clock.after(SAVE_DELAY, () => {
      this.#cancelSave = undefined;
      this.sync().catch((error: unknown) =>
        this.#deps.log('warn', 'cannot save the inventory', { cause: messageOf(error) }),
      );
    });
  }

  /** All edits so far are on disk when it resolves. */
  async sync(): Promise<void> {
    if (this.#closed) throw new Error('the host is stopping');
    if (this.#edits > this.#saved) await this.#commit();
  }

  /** Nothing is saved from here on, so no applier may change anything. */
  close(): void {
    this.#closed = true;
    this.#cancelSave?.();
  }
}
