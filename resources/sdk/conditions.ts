import type { Kind } from '../kinds/index.ts';

/** A field of a resource. The store knows its file, line and column. */
export interface FieldRef {
  kind: Kind;
  name: string;
  /** From the top of the document, such as `['spec', 'holds', 0]`. */
  path: (string | number)[];
  /** Where the fault is in another file of a module: its path in the module's folder, and the place in it. */
  file?: string;
  line?: number;
  column?: number;
}

export interface RecordRef {
  type: string;
  key: string;
}

/** Every stage's record has a `Ready` condition for its own part of the work, and may have others. */
export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  /** One CamelCase word. */
  reason: string;
  /** The thing and the cause, as a sentence. */
  message: string;
  /** The way out: the edit to make, or the exact command. Without one, it is expected to pass by itself. */
  fix?: string;
  /** The field at fault. `mesh validate` reports each false condition that has one. */
  at?: FieldRef;
  /** The record that holds this one up, which `describe` follows to the cause. */
  waitsFor?: RecordRef;
  /** The shape that holds this one up. */
  shape?: { node: string; id: string };
  /** Last log lines, or a diff. */
  detail?: string[];
  observedGeneration?: number;
  /** Set by the harness. */
  lastTransitionTime?: string;
}

export type Particulars = Omit<Condition, 'type' | 'status' | 'reason' | 'message'>;

export function ready(reason: string, message: string, more: Particulars = {}): Condition {
  return { type: 'Ready', status: 'True', reason, message, ...more };
}

export function notReady(reason: string, message: string, more: Particulars = {}): Condition {
  return { type: 'Ready', status: 'False', reason, message, ...more };
}

export function readyOf(conditions: readonly Condition[] | undefined): Condition | undefined {
  return conditions?.find(({ type }) => type === 'Ready');
}

export function isReady(conditions: readonly Condition[] | undefined): boolean {
  return readyOf(conditions)?.status === 'True';
}
