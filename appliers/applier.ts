import type { ShapeFacts, ShapeState } from '../resources/shapes/report.ts';
import type { Declared, Shape } from '../resources/shapes/shape.ts';
import type { Content } from '../resources/shapes/text.ts';
import type { Family } from './family.ts';

/** Checks, changes and reads back one type of shape. Order, retries and backoff belong to the queues. */
export interface Applier<S extends Shape = Shape, Memory = unknown> {
  /** How many calls of `ensure`, `remove` and `signal` may run at once. */
  concurrency: number;
  /** How many shapes one call may be given. A package manager takes all that are due in one run. */
  batch: number;
  /** Changes nothing, and costs a few child processes however many there are. Gives the ids that need `ensure`. */
  survey(items: Item<S, Memory>[]): Promise<string[]>;
  /** A result for each, in order. What is already right is not touched. A throw fails them all. */
  ensure(items: Item<S, Memory>[]): Promise<Result[]>;
  /** Undoes what we did, and only that. `removed` has been read back too. */
  remove(items: Item<S, Memory>[]): Promise<Result[]>;
  /** Carries out an owed restart or reload, and reads back. */
  signal?(item: Item<S, Memory>, signal: 'restart' | 'reload'): Promise<Result>;
  /** Calls `suspect` when an event says that a shape may have drifted; with no id, any may have. Gives a way to stop. */
  watch?(suspect: (id?: string) => void): () => void;
  /** What applying this would replace that is not ours, as a diff. Changes nothing. */
  conflict?(item: Item<S, Memory>): Promise<string | undefined>;
  /** The shape is no longer looked after, and stays on the machine as it is: stop watching and checking it. */
  forget?(id: string): void;
}

export interface Item<S extends Shape = Shape, Memory = unknown> {
  shape: Declared<S>;
  /** What this applier last remembered under this id, whatever the digest was: originals, addresses, what we installed. */
  memory: Memory | undefined;
  /** On disk when it resolves. Call it before acting. */
  remember(memory: Memory): Promise<void>;
  /** Await it before the first change to the machine: it puts the restarts that will be owed on disk. */
  changing(): Promise<void>;
  /** Reaches `describe` while the call goes on. */
  progress(reason: string, message: string): void;
}

/** `applying` frees the queue: the applier calls `suspect` when there is news, or gives `checkIn`. */
export interface Result {
  state: Exclude<ShapeState, 'waiting' | 'reverted' | 'unclaimed'>;
  /** The call started it afresh, which settles any restart or reload that was owed to it. */
  started?: boolean;
  reason?: string;
  message?: string;
  fix?: string;
  facts?: ShapeFacts;
  /** Milliseconds until `ensure` should be called again. Failures get their backoff without it. */
  checkIn?: number;
}

/** What an applier is made with. */
export interface Machine {
  /** The prefix of every path: empty on a whole host. */
  root: string;
  /** None for an OS that this host does not know. */
  family?: Family;
  mesh: string;
  node: string;
  /** A private folder that lasts. */
  stateFolder: string;
  /** Ranges that our subnets stay out of. */
  reserved(): string[];
  bytes(content: Content): Promise<Uint8Array>;
  /** The path of a file with this digest, which is fetched if need be. */
  cached(digest: string): Promise<string>;
  log(level: 'debug' | 'info' | 'warn', message: string, fields?: Record<string, unknown>): void;
}
