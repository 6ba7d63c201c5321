import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { ShapeType } from '../../resources/shapes/shape.ts';
import type { Applier, Machine } from '../applier.ts';
import type { Inventory } from './inventory.ts';

export type Appliers = Partial<Record<ShapeType, Applier>>;

/** All that the engine depends on, so that it runs over a simulated machine as it does over a real one. */
export interface HostDeps {
  appliers: Appliers;
  /** As it was last saved. The engine changes it in place. */
  inventory: Inventory;
  /** On disk when it resolves, as it was at the call or later. Calls never overlap. */
  save(inventory: Inventory): Promise<void>;
  clock: Clock;
  /** What changed. `null` forgets a shape. */
  report(changes: Record<string, ShapeReport | null>): void;
  /** Makes a fresh connection to the link. Gives the cause where it fails. */
  ping(): Promise<string | undefined>;
  /** Runs a trial's probe. Gives the cause where it fails. */
  probe(command: string[], timeout: number): Promise<string | undefined>;
  log: Machine['log'];
}

export interface Clock {
  /** Milliseconds that only ever rise. */
  now(): number;
  /** Gives a way to cancel. */
  after(delay: number, act: () => void): () => void;
}

const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.now(),
  after(delay, act) {
    const timer = setTimeout(act, Math.min(delay, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};

/** Doubles with each failure in a row. */
export function backoff(failures: number, first: number, longest: number): number {
  return Math.min(longest, first * 2 ** Math.max(0, failures - 1));
}
