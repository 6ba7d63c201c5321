import { EventEmitter, once } from 'node:events';
import { setImmediate as breathe } from 'node:timers/promises';
import { recordTypes } from '../../../../resources/records/index.ts';
import type { RecordType } from '../../../../resources/sdk/record.ts';
import type { Follow, Following, Notice } from '../../state/follow.ts';
import { followed, laggards, type Marks } from '../marks.ts';
import type { Source } from '../records.ts';
import { CachedRecords } from './cached-records.ts';

/** Milliseconds of work, after which others get their turn. */
const SLICE = 10;

/** The status of a mesh, kept up to date by what changes in its state. */
export class Tracker {
  readonly records: CachedRecords;
  readonly marks: Marks = new Map(followed.map(({ journal }) => [journal, undefined]));
  /** Rises with each commit, and whenever the time has changed a status. */
  version = 0;
  /** How many records have changed in all. */
  changes = 0;
  /** When it last heard of a commit, on `performance.now`'s clock. */
  committedAt = 0;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #following: Following;
  #due = Infinity;

  constructor(source: Source, follow: Follow) {
    this.records = new CachedRecords(source);
    this.#following = follow(recordTypes, (notice) => this.#take(notice));
  }

  /** Takes in all that has been committed, and the time. Whoever answers a request calls this first. */
  refresh(): this {
    this.#following.catchUp();
    this.expire();
    return this;
  }

  /** Gives when the time will next change a status. */
  expire(): number {
    const { expired, next } = this.records.cells.expire(Date.now());
    this.changes += expired;
    if (expired > 0) this.#advance();
    return (this.#due = next);
  }

  /** Gives a way to stop listening. Without a key, any record of the type may have changed. */
  onChange(listener: (type: RecordType, key?: string) => void): () => void {
    this.#events.on('change', listener);
    return () => void this.#events.off('change', listener);
  }

  /** Resolves once `version` is past `seen`, or after this many milliseconds. */
  async next(seen: number, maxWait: number, signal?: AbortSignal): Promise<void> {
    this.expire();
    signal?.throwIfAborted();
    if (this.version !== seen) return;
    const over = new AbortController();
    const end = (): void => over.abort();
    const timer = setTimeout(end, Math.max(0, Math.min(maxWait, this.#due - Date.now() + 1)));
    signal?.addEventListener('abort', end);
    await once(this.#events, 'advance', { signal: over.signal }).catch(() => undefined);
    clearTimeout(timer);
    signal?.removeEventListener('abort', end);
    signal?.throwIfAborted();
    this.expire();
  }

  /** Gives the processes that had not finished with `since` by the deadline, which is on `performance.now`'s clock. */
  async catchUp(since: Marks, deadline: number, signal?: AbortSignal): Promise<string[]> {
    for (;;) {
      const late = laggards(this.marks, since);
      if (late.length === 0 || performance.now() >= deadline) return late;
      await this.next(this.version, deadline - performance.now(), signal);
    }
  }

  stop(): void {
    this.#following.stop();
  }

  #take({ journal, mark, changes, lost = [] }: Notice): void {
    if (this.marks.has(journal)) this.marks.set(journal, mark);
    for (const type of lost) {
      this.changes += this.records.catalog(type).lost();
      this.#events.emit('change', type);
    }
    for (const { type, key, deleted } of changes) {
      this.records.catalog(type).changed(key, deleted);
      this.#events.emit('change', type, key);
    }
    this.changes += changes.length;
    this.committedAt = performance.now();
    this.#advance();
  }

  #advance(): void {
    this.version++;
    this.#events.emit('advance');
  }
}

/** Runs the steps for one slice. Gives their result if they end in it. */
export function runSlice<T>(steps: Iterator<unknown, T>): { value: T } | undefined {
  const end = performance.now() + SLICE;
  do {
    const step = steps.next();
    if (step.done) return step;
  } while (performance.now() < end);
  return undefined;
}

/** Does long work without keeping the process from its other duties. */
export async function inSlices<T>(steps: Iterator<unknown, T>, signal?: AbortSignal): Promise<T> {
  for (;;) {
    const end = runSlice(steps);
    if (end) return end.value;
    await breathe(undefined, { signal });
  }
}

export async function mapInSlices<T, U>(items: Iterable<T>, map: (item: T) => U, signal?: AbortSignal): Promise<U[]> {
  const results: U[] = [];
  const steps = function* (): Generator<unknown> {
    for (const item of items) yield results.push(map(item));
  };
  await inSlices(steps(), signal);
  return results;
}
