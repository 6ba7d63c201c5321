import { existsSync } from 'node:fs';
import { emptyInventory, type Inventory } from '../../appliers/queues/inventory.ts';
import { messageOf } from '../../resources/failure.ts';
import type { Log } from '../platform/log/entry.ts';
import { isNewerFormat, readDocument, writeDocument } from '../platform/document.ts';
import { type HostPaths, spareOf } from './paths.ts';

const SPARE_LAG = 1000;

/** The inventory on disk. A spare follows a moment behind, and stands in where the first is damaged. */
export class InventoryFile {
  readonly #path: string;
  readonly #log: Log;
  #spareDue?: { timer: NodeJS.Timeout; inventory: Inventory };
  #spareWritten: Promise<void> = Promise.resolve();

  constructor(paths: HostPaths, log: Log) {
    [this.#path, this.#log] = [paths.inventory, log];
  }

  read(): Inventory {
    const first = this.#readCopy(this.#path);
    if (first) return first;
    const spare = this.#readCopy(spareOf(this.#path));
    if (!spare && !existsSync(this.#path)) return emptyInventory();
    this.#log.warn(spare ? 'going on from the spare inventory' : 'going on without an inventory; originals are kept');
    return { ...(spare ?? emptyInventory()), incomplete: true };
  }

  async save(inventory: Inventory): Promise<void> {
    await writeDocument(this.#path, inventory);
    this.#spareDue ??= { inventory, timer: setTimeout(() => void this.flush(), SPARE_LAG).unref() };
  }

  /** Brings the spare up to date. */
  flush(): Promise<void> {
    const due = this.#spareDue;
    this.#spareDue = undefined;
    clearTimeout(due?.timer);
    const write = async (): Promise<void> => due && writeDocument(spareOf(this.#path), due.inventory, false);
    const note = (error: unknown): void =>
      this.#log.warn('cannot save the spare inventory', { cause: messageOf(error) });
    return (this.#spareWritten = this.#spareWritten.then(write).catch(note));
  }

  #readCopy(path: string): Inventory | undefined {
    try {
      const inventory = readDocument<Inventory>(path);
      if (!inventory || (inventory.entries && inventory.owed && inventory.trials)) return inventory;
    } catch (error) {
      if (isNewerFormat(error)) throw error;
    }
    this.#log.warn('an inventory is damaged', { path });
    return undefined;
  }
}
