import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';

/** What a host has done to its machine, and what it still owes. */
export interface Inventory {
  format: 1;
  entries: Record<string, Entry>;
  /** By the id of the service, container or action. */
  owed: Record<string, Signal>;
  trials: Record<string, TrialRecord>;
  /** An earlier inventory was lost, so the machine may hold things of ours that are not entered. */
  incomplete?: true;
}

export type Signal = 'restart' | 'reload';

export interface Entry {
  /** The version that last touched the machine, or was found to be in place. */
  shape: Declared;
  memory?: unknown;
  /** Its last report of `ready`. A host that starts again says this until it has looked, so that no route flaps. */
  ready?: ShapeReport;
}

export interface TrialRecord {
  /** What a failed trial puts back. */
  confirmed: Declared[];
  /** The fingerprint of the version that is on the machine unconfirmed. */
  trying?: string;
  verdict?: Verdict;
}

/** Why a version was undone. */
export interface Verdict {
  fingerprint: string;
  reason: 'CutOff' | 'LinkAway' | 'Interrupted' | 'ProbeFailed' | 'NotApplied';
  message: string;
  fix?: string;
  logs?: string[];
  failures: number;
}

export function emptyInventory(): Inventory {
  return { format: 1, entries: {}, owed: {}, trials: {} };
}
