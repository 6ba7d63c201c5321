import { type Condition, notReady, type Particulars } from './conditions.ts';
import { digestOf } from '../digest.ts';
import { requested } from '../records/link.ts';
import type { Hold } from './record.ts';
import type { View } from './stage.ts';

/** A hold on one change, unless the operator has confirmed it. `change` must tell it from any other, and any later. */
export function unlessConfirmed(view: View, change: unknown[], message: string): Hold | undefined {
  const id = holdId(change);
  return requested(view, 'confirm', id) ? undefined : { id, message };
}

export function holdId(change: unknown[]): string {
  return digestOf(change).slice(0, 12);
}

/** `undo` says how to take the change back. */
export function heldCondition(hold: Hold, undo: string, more: Particulars = {}): Condition {
  return notReady('Held', hold.message, { fix: `Run \`mesh confirm\` if you mean it, or ${undo}.`, ...more });
}
