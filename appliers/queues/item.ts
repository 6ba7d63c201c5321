import type { Item } from '../applier.ts';
import type { Entry } from './inventory.ts';
import type { InventoryStore } from './inventory-store.ts';
import { signalled, type Target } from './target.ts';

export interface ItemListener {
  /** The shape is about to change the machine, and so makes a restart or reload owed to `id`. */
  owe(id: string): void;
  progress: Item['progress'];
}

/** A target's operation as its applier sees it. */
export function itemOf(target: Target, store: InventoryStore, listener: ItemListener): Item {
  const { operation } = target;
  const shape = operation.shape!;
  // An applier may keep an item, and use it when a newer operation has come and gone.
  const enter = (): Entry | undefined => {
    const stands = target.running === operation || (target.operation === operation && operation.kind === 'ensure');
    return stands ? store.enter(shape) : store.entry(shape.id);
  };
  return {
    shape,
    get memory() {
      return store.entry(shape.id)?.memory;
    },
    remember(memory) {
      const entry = enter();
      if (entry) entry.memory = memory;
      store.edited();
      return store.sync();
    },
    changing() {
      enter();
      for (const id of signalled(shape)) if (id !== shape.id) listener.owe(id);
      return store.sync();
    },
    progress(reason, message) {
      // A failure stays in sight while it is tried again.
      const isCurrent = target.running === operation && target.operation === operation && target.failures === 0;
      if (isCurrent) listener.progress(reason, message);
    },
  };
}
