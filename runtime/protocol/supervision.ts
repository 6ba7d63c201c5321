import type { Entry } from '../platform/log/entry.ts';
import type { ErrorBody } from './api/errors.ts';

/** What a supervised process is to run. */
export interface Orders {
  name: string;
  store: string;
  state: string;
  /** The address that the link binds. */
  bind: string;
  /** Where hosts dial when the Mesh does not say. */
  listen: string;
  /** Empty for `store` and `link`. */
  controllers: string[];
}

export type ToChild = { type: 'run'; orders: Orders } | { type: 'ping' } | TaskOrder;

/** In place of orders: the process does this one thing, sends a `TaskAnswer` and ends. */
export interface TaskOrder {
  type: 'task';
  name: string;
  input: unknown;
}

export type TaskAnswer = { result: unknown } | ErrorBody;

export type FromChild =
  | { type: 'ready' }
  | { type: 'pong'; stats?: Stats }
  | { type: 'log'; entry: Entry }
  /** Its last word. `hopeless`: starting again cannot help. `explained`: it is a `Failure`, meant for the operator. */
  | { type: 'failed'; message: string; fix?: string; explained: boolean; hopeless: boolean };

export interface Running {
  stop(): Promise<void> | void;
  stats?(): Stats;
}

export interface Stats {
  /** Why the process cannot save its records, while it cannot. So with each stage. */
  error?: string;
  stages?: Record<string, { queued: number; visits: number; error?: string }>;
  link?: {
    connected: number;
    unsaved: number;
    declarationsSent: number;
    joinsRefused: number;
    messagesRefused: number;
  };
}
