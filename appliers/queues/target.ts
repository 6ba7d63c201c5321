import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared } from '../../resources/shapes/shape.ts';

/** The newest operation for an id. */
export type Operation =
  | { kind: 'ensure'; digest: string; shape: Declared }
  /** `shape` is what was applied, if anything was. An `undoing` removal takes back a trial, and waits for no user. */
  | { kind: 'remove'; digest: string; shape?: Declared; undoing?: boolean }
  | { kind: 'unclaimed'; digest: string; shape: Declared };

/** One id, and how far its operation has come. */
export interface Target {
  id: string;
  operation: Operation;
  /** Always about this operation. */
  report?: ShapeReport;
  /** The version that the machine may still be running. */
  previous?: Declared;
  /** The operation has had an answer since the host started. */
  tried: boolean;
  /** The report was read back, and nothing has cast doubt on it since. */
  verified: boolean;
  /** The operation that an applier is working on. */
  running?: Operation;
  queued: boolean;
  failures: number;
  /** When events last led to a look at it, newest last. */
  doubts: number[];
  cancelTimer?: () => void;
}

/** What ordering is decided from. */
export interface QueueState {
  targets: Map<string, Target>;
  due: Set<Target>;
  owes(id: string): boolean;
}

export function newTarget(id: string, operation: Operation): Target {
  return { id, operation, tried: false, verified: false, queued: false, failures: 0, doubts: [] };
}

/** Gives a target a newer operation. `applied` is the version that last touched the machine. */
export function renew(target: Target, operation: Operation, applied: Declared | undefined): void {
  if (operation.kind === 'remove') operation.shape ??= target.running?.shape;
  const previous = applied && applied.digest !== operation.digest ? (target.previous ?? applied) : undefined;
  Object.assign(target, {
    operation,
    previous,
    report: undefined,
    tried: false,
    verified: false,
    failures: 0,
    doubts: [],
  });
}

export function signalled(shape: Declared | undefined): string[] {
  return [...(shape?.restarts ?? []), ...(shape?.reloads ?? [])];
}

export function isBeingRemoved({ operation, report }: Target): boolean {
  return operation.kind === 'remove' && report?.state !== 'removed';
}
