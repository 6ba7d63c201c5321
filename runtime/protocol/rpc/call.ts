import type { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { Frame } from '../../../resources/link.ts';

/** A caller's streams. `stdout` and `stderr` are never ended. A `Call` is one too, so a relay just hands it on. */
export interface CallIo {
  stdin?: NodeJS.ReadableStream;
  stdout?: NodeJS.WritableStream;
  stderr?: NodeJS.WritableStream;
  /** Cancels the call. */
  signal?: AbortSignal;
  /** Each `notice` event that is emitted here is emitted on the callee's `notices`. */
  notices?: EventEmitter;
}

/** The callee's side. What it has written reaches the caller before its result does. */
export interface Call extends CallIo {
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
  /** Aborted when the caller cancels or the connection is lost. */
  signal: AbortSignal;
  notices: EventEmitter;
}

/** `params` is whatever the other side sent. A thrown `Failure` reaches the caller with its fix and exit code. */
export type Method = (params: never, call: Call) => unknown;
export type Methods = Record<string, Method>;

/** One side of one call, as its multiplexer sees it. */
export interface Channel {
  receive(frame: Frame): void;
  /** The connection is gone. */
  lose(error: Error): void;
}
