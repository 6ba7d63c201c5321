import { type Backend, backendsByTurn } from '../../resources/records/backend.ts';
import { profiles } from '../../resources/records/link.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** Longer than every host takes to dial again after the control plane has restarted. */
const AWAY = 60_000;

export interface Blocker {
  key: string;
  turn: 'rolling' | 'failed';
  /** When its node will have been away for so long that nobody waits for it. */
  lapses?: number;
}

/** The instance of the same assignment that this one must wait for. */
export function blockerOf(view: View, key: string, { assignment }: Backend, now: number): Blocker | undefined {
  for (const { key: other, node, turn } of view.derive(turnsIn, assignment)) {
    if (other === key) continue;
    const since = turn === 'rolling' ? view.derive(awaySince, node) : undefined;
    const lapses = since === undefined ? undefined : since + AWAY;
    if (lapses === undefined || now < lapses) return { key: other, turn, lapses };
  }
  return undefined;
}

export function awaySince(view: View, node: string): number | undefined {
  const presence = view.get(profiles, node);
  return presence?.connected ? undefined : (presence?.since ?? 0);
}

/** Derived, so that those who wait are visited when the turn passes, and not at each step of another's rollout. */
function turnsIn(view: View, assignment: string): { key: string; node: string; turn: Blocker['turn'] }[] {
  return view.find(backendsByTurn, assignment).map(({ key, value }) => ({ key, node: value.node, turn: value.turn! }));
}
