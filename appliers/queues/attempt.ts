import { codeOf, isFailure, messageOf } from '../../resources/failure.ts';
import type { Applier, Item, Result } from '../applier.ts';
import type { InventoryStore } from './inventory-store.ts';
import { isBorrowedService } from './order.ts';

/** A changed config may be the cure, so these get their restart without waiting out a backoff. */
const AILING = ['Unhealthy', 'Crashed', 'CrashLoop', 'Stopped'];

/** One attempt to make shapes so, with the restarts and reloads that are owed to them. It never throws. */
export async function attemptEnsure(applier: Applier, items: Item[], store: InventoryStore): Promise<Result[]> {
  const debts = items.map(({ shape }) => ({ signal: store.owed(shape.id), settle: store.settlement(shape.id) }));
  const results = await answers(items, () => applier.ensure(items));
  for (const [index, item] of items.entries()) {
    const { signal, settle } = debts[index]!;
    const found = results[index]!;
    if (!signal) continue;
    if (found.started || !applier.signal) settle();
    else if (isUp(found)) {
      const result = await applier.signal(item, signal).catch(failed);
      if (result.started || isUp(result)) settle();
      results[index] = result;
    }
  }
  return results;
}

/** One attempt to remove shapes. It never throws. */
export async function attemptRemove(applier: Applier, items: Item[], store: InventoryStore): Promise<Result[]> {
  for (const item of items) {
    const signal = store.owed(item.shape.id);
    if (!signal || !isBorrowedService(item.shape)) continue;
    const settle = store.settlement(item.shape.id);
    // It is leaving our care, so a failure here must not keep it.
    await applier.signal?.(item, signal).catch(failed);
    settle();
  }
  const doomed = items.filter(({ shape }) => !shape.keep);
  const results = doomed.length > 0 ? await answers(doomed, () => applier.remove(doomed)) : [];
  return items.map((item) => {
    if (!item.shape.keep) return results[doomed.indexOf(item)]!;
    applier.forget?.(item.shape.id);
    return { state: 'removed' };
  });
}

export function failed(error: unknown): Result {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  if (codeOf(cause) === 'ENOSPC' || codeOf(cause) === 'EDQUOT') {
    return {
      state: 'failed',
      reason: 'DiskFull',
      message: 'the disk is full, so nothing was changed',
      fix: 'Free some space on the node.',
    };
  }
  return { state: 'failed', reason: 'Error', message: messageOf(error), fix: isFailure(error) ? error.fix : undefined };
}

async function answers(items: Item[], call: () => Promise<Result[]>): Promise<Result[]> {
  try {
    const results = await call();
    return items.map((_item, index) => results[index] ?? failed('the applier gave no answer'));
  } catch (error) {
    return items.map(() => failed(error));
  }
}

/** There is a process to restart, even if it is not well. */
function isUp({ state, reason, facts }: Result): boolean {
  return (
    state === 'ready' || AILING.includes(reason ?? '') || (state === 'applying' && facts?.containerId !== undefined)
  );
}
