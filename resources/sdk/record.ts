import type { Condition } from './conditions.ts';
import type { Digest } from '../digest.ts';
import type { Shape } from '../shapes/shape.ts';

export const RECORD_FORMAT = 1;

export interface RecordType<T = unknown> {
  /** As it is stored: lower-case letters and hyphens. */
  name: string;
  /** As it is shown. Users can type either. Default: its name. */
  title: string;
  /** Above that of all that its stage reads, and below 9 if it declares shapes. Resources have 0. */
  rank: number;
  /** The one process that writes it: `store`, `link`, or a folder of controllers/. */
  writer: string;
  /** Records that are committed together. Default: its name. */
  journal: string;
  /** Its stage gives shapes, which reach the nodes' declarations. That stage may also read `report` and `delivery`. */
  declaresShapes?: boolean;
  /** What its `Ready` is called among the conditions of a resource, in CamelCase. Default: its name. */
  condition?: string;
  /** It cannot be derived again, so it is stored twice and never rebuilt in silence. */
  irreplaceable?: boolean;
  /** It changes with the machines and not with the store, so no stage waits for others to have seen it. */
  live?: boolean;
  /** The path in its value to an object with a `digest` that many records have alike. A process holds that once. */
  shared?: [string, string];
  /** Carries `T` for the compiler. */
  readonly sample?: T;
}

export function defineRecord<T>(
  type: Omit<RecordType, 'title' | 'journal' | 'sample'> & { title?: string; journal?: string },
): RecordType<T> {
  return { title: type.name, journal: type.name, ...type };
}

/** One stored record: what it says, its machine's state and its operations, saved in one write. */
export interface Document<T = unknown> {
  format: number;
  type: string;
  key: string;
  /** Absent while the record only has something to report, or removals to finish. */
  value?: T;
  state?: string;
  conditions?: Condition[];
  events?: RecordEvent[];
  operations?: Operation[];
  holds?: Hold[];
  /** Never stored: why the file could not be read. */
  damaged?: string;
}

export interface Entry<T> {
  key: string;
  value: T;
}

export interface RecordEvent {
  at: number;
  reason: string;
  message: string;
  warning?: boolean;
}

/** A change that waits for `mesh confirm`. Its id names that one change, so a confirmation fits no later one. */
export interface Hold {
  id: string;
  message: string;
}

export type Operation =
  | { op: 'ensure'; node: string; digest: Digest; shape: Shape }
  | { op: 'remove'; node: string; id: string; token: string };

/** In place of a node's name. Such a shape keeps its id for good, and goes when the node leaves. */
export const EVERY_NODE = '*';

export function documentOf<T>(type: RecordType<T>, key: string, value: T): Document<T> {
  return { format: RECORD_FORMAT, type: type.name, key, value };
}
