import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Result } from '../applier.ts';
import { backoff } from './host-deps.ts';
import type { Target } from './target.ts';

const RETRY = { first: 500, longest: 60_000, longestForPackage: 300_000 };
/** So many events for one target so quickly mean that it is being changed back, or that it makes them itself. */
const FIGHT = { doubts: 20, within: 5000, pause: 2000 };

/** Counts an applier's answer for its target, and gives what is to be said of it. */
export function recordResult(target: Target, result: Result, wasReady: boolean): Omit<ShapeReport, 'digest'> {
  const { state, reason, message, fix } = result;
  if (state !== 'applying') target.failures = isFailing(result) ? target.failures + 1 : 0;
  target.tried ||= state !== 'applying';
  target.verified = true;
  if (state === 'ready') target.previous = undefined;
  const facts = { ...result.facts };
  if (isFailing(result)) facts.failures ??= target.failures;
  if (state === 'ready' ? target.operation.shape?.type === 'container' : wasReady) facts.wasReady = true;
  const hasFacts = Object.values(facts).some((fact) => fact !== undefined);
  return { state, reason, message, fix, facts: hasFacts ? facts : undefined };
}

/** Milliseconds until a target is due again, if it is. */
export function pauseAfter({ failures, operation: { shape } }: Target, result: Result): number | undefined {
  const { checkIn } = result;
  if (!isFailing(result)) return checkIn;
  if (checkIn === undefined)
    return backoff(failures, RETRY.first, shape?.type === 'package' ? RETRY.longestForPackage : RETRY.longest);
  // An action's own period is the longest that it waits. Other appliers know best how long to rest.
  return shape?.type === 'action' ? backoff(failures, RETRY.first, checkIn) : checkIn;
}

/** Counts an event for its target, and gives how many milliseconds it must wait before it is acted on. */
export function pauseForEvent(target: Target, now: number): number {
  target.doubts = target.doubts.filter((time) => now - time < FIGHT.within);
  if (target.doubts.length >= FIGHT.doubts) return FIGHT.pause;
  target.doubts.push(now);
  return 0;
}

function isFailing({ state }: Result): boolean {
  return state === 'failed' || state === 'unknown';
}
