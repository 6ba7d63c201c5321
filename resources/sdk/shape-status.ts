import { upgradeFix } from '../capability.ts';
import { type Condition, notReady } from './conditions.ts';
import { type Conflict, deliveries } from '../records/declaration.ts';
import { reports } from '../records/link.ts';
import { shapeDigest } from '../shapes/id.ts';
import type { ShapeReport, ShapeState } from '../shapes/report.ts';
import type { Shape } from '../shapes/shape.ts';
import type { View } from './stage.ts';

/** What is known of exactly this version of a shape: `pending` until its host has said something about it. */
export interface ShapeStatus extends Omit<ShapeReport, 'state' | 'digest'> {
  state: ShapeState | 'pending' | 'conflict';
}

export function shapeStatus(view: View, node: string, shape: Shape): ShapeStatus {
  const digest = shapeDigest(shape);
  const conflict = view.derive(conflictsOn, node).find((it) => it.id === shape.id && it.digest === digest);
  if (conflict?.unknownKey) {
    const message = `its host is too old to know \`${conflict.unknownKey}\``;
    return { state: 'refused', reason: 'HostTooOld', message, fix: upgradeFix(node) };
  }
  if (conflict) {
    return {
      state: 'conflict',
      message: `${conflict.owner} already manages it, differently`,
      fix: 'Make the two equal, or remove one of them.',
    };
  }
  const report = reportOf(view, node, shape.id);
  return report?.digest === digest && report.state !== 'unclaimed' ? report : { state: 'pending' };
}

/** What a host last said of a shape, whichever version that was. */
export function reportOf(view: View, node: string, id: string): ShapeReport | undefined {
  return view.member(reports, node, 'shapes', id);
}

const byUrgency = ['conflict', 'refused', 'held', 'reverted', 'failed', 'unknown', 'applying', 'waiting', 'pending'];

/** Nothing if all of these have been read back. Otherwise a false `Ready` that names the one most at fault. */
export function unready(view: View, node: string, shapes: Shape[]): Condition | undefined {
  let worst: { id: string; seen: ShapeStatus; urgency: number } | undefined;
  for (const shape of shapes) {
    const seen = shapeStatus(view, node, shape);
    const urgency = byUrgency.indexOf(seen.state);
    if (seen.state !== 'ready' && (!worst || urgency < worst.urgency)) worst = { id: shape.id, seen, urgency };
  }
  return worst && conditionOf(node, worst.id, worst.seen);
}

/** `unready` for the first of these nodes that lacks its own shapes. */
export function unreadyOnAny(view: View, shapesByNode: Record<string, Shape[]>): Condition | undefined {
  for (const [node, shapes] of Object.entries(shapesByNode)) {
    const condition = unready(view, node, shapes);
    if (condition) return condition;
  }
  return undefined;
}

export function conditionOf(node: string, id: string, seen: ShapeStatus): Condition {
  const state = seen.state.charAt(0).toUpperCase() + seen.state.slice(1);
  const what = seen.message ?? (seen.state === 'pending' ? 'not read back yet' : seen.state);
  return notReady(seen.state === 'held' ? state : (seen.reason ?? state), `${id} on ${node}: ${what}`, {
    fix: seen.fix,
    shape: { node, id },
    detail: seen.facts?.diff?.split('\n') ?? seen.facts?.logs,
  });
}

function conflictsOn(view: View, node: string): Conflict[] {
  return view.get(deliveries, node)?.conflicts ?? [];
}
