import type { Condition } from './conditions.ts';
import type { Digest } from '../digest.ts';
import type { StageMachine } from './machine.ts';
import type { Document, Entry, Hold, Operation, RecordEvent, RecordType } from './record.ts';
import type { Shape } from '../shapes/shape.ts';
import type { Content } from '../shapes/text.ts';

export interface Controller {
  name: string;
  stages: Stage[];
}

/** Writes one type of record, a key at a time. */
export interface Stage<T = unknown> {
  writes: RecordType<T>;
  /** Lower ranks. The stage runs when all of these have seen the same past, so it never sees half of an edit. */
  reads: RecordType[];
  /** Any rank, read as it stands, without waiting for its writer. */
  feedback?: RecordType[];
  /** It runs on whatever has arrived, so that a controller that is down holds up no other's shapes. */
  eager?: boolean;
  /** Where keys come from. A key that has a record is reconciled whether or not a source still names it. */
  sources: Source[];
  /** The source of its state and shapes. Make such a stage with `machineStage`. */
  machine?: StageMachine;
  reconcile(key: string, context: Context<T>): Step<T> | Promise<Step<T>>;
}

/** For each record of a type, the keys that it brings about. It runs again when what it read changes. */
export interface Source {
  type: RecordType;
  keys(key: string, view: View): string[];
}

/** A source whose records each bring about the key of the same name. */
export function sameKey(type: RecordType): Source {
  return { type, keys: (key) => [key] };
}

export interface Context<T> {
  view: View;
  previous: Document<T> | undefined;
  /** Milliseconds. To be run again at a time, return `wakeAt`. */
  now: number;
  tools: Tools;
}

/** `gone` drops every shape, and the record once the hosts have confirmed that. */
export type Step<T> = 'gone' | Outcome<T>;

/** `value`, `state` and `shapes` are held as they were when left out. So is all of it when reconcile throws. */
export interface Outcome<T> {
  value?: T;
  state?: string;
  /** The whole set, by node. A shape that was here and is not becomes a removal. */
  shapes?: Record<string, Shape[]>;
  conditions?: Condition[];
  /** The harness adds one itself whenever `Ready` changes its reason. */
  events?: Omit<RecordEvent, 'at'>[];
  holds?: Hold[];
  wakeAt?: number;
  /** It is visited again once this has settled. */
  wakeOn?: Promise<unknown>;
}

/**
 * Current facts. Each read is remembered, and the key is visited again only when one of them changes, so read
 * narrowly: `list` in a stage with a key for each instance makes every edit cost the whole mesh. Treat results as frozen.
 */
export interface View {
  get<T>(type: RecordType<T>, key: string): T | undefined;
  /** One entry of a map in a record's value, such as one shape of a report. No other entry disturbs its reader. */
  member<T, F extends keyof T & string>(
    type: RecordType<T>,
    key: string,
    field: F,
    name: string,
  ): Member<T[F]> | undefined;
  /** With state, conditions and operations. */
  document<T>(type: RecordType<T>, key: string): Document<T> | undefined;
  /** In the order of their keys, as is `find`. */
  list<T>(type: RecordType<T>): Entry<T>[];
  find<T>(index: Index<T>, tag: string): Entry<T>[];
  /** Computes once for all keys, and disturbs them only when the result differs. `compute` is a top-level function. */
  derive<R>(compute: (view: View, argument: string, tools: Tools) => R, argument?: string): R;
  /** Like `list`, but not remembered: for choosing a free address or port once. */
  listUntracked<T>(type: RecordType<T>): Entry<T>[];
  /** What the records that this stage reads ask of a node, with each owner as `type/key`. */
  operations(node: string): { owner: string; operation: Operation }[];
}

export type Member<Members> = Members extends Record<string, infer Each> ? Each : never;

/** Finds records by something in their value. Declare it at the top level of a file. */
export interface Index<T> {
  type: RecordType<T>;
  tags(value: T, key: string): string[];
}

export function defineIndex<T>(type: RecordType<T>, tags: (value: T, key: string) => string[]): Index<T> {
  return { type, tags };
}

/** All the I/O and randomness that a controller has. */
export interface Tools {
  /** The mesh's identity. */
  mesh: string;
  /** Where hosts dial when the Mesh does not say. */
  listen: string;
  random(bytes: number): Uint8Array;
  /** Equal text seals to equal bytes, so a secret's digest changes only when it does. */
  seal(text: string): { sealed: string };
  open(secret: { sealed: string }): string;
  read(blob: Digest): Uint8Array;
  /** Short text as itself; anything else stored by digest. Never a secret: `seal` that. */
  content(bytes: string | Uint8Array): Content;
  /**
   * Where others would wait for a slow template: its text, or a promise after which to ask again. What it may read
   * is looked up in `unwatched`, and what it has read in `scope` too.
   */
  render?(text: string, scope: Record<string, unknown>, unwatched: Record<string, unknown>): string | Promise<void>;
}
