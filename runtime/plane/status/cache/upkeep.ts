// Works ahead of requests, so that none finds much left to do.
import { setImmediate as breathe, setTimeout as pause } from 'node:timers/promises';
import { recordTypes, stageTypes } from '../../../../resources/records/index.ts';
import { routes } from '../../../../resources/records/route.ts';
import type { Log } from '../../../platform/log/entry.ts';
import { boundLargeHeap } from '../../reconcile/heap.ts';
import { routeNames } from '../impact.ts';
import { laggards } from '../marks.ts';
import type { Records } from '../records.ts';
import { summaryOf } from '../summary.ts';
import { surveyedSubjects } from '../survey.ts';
import { inSlices, runSlice, type Tracker } from './tracker.ts';

const TICK = 200;
/** Changed records. Fewer are left to the next request, which takes them in unnoticed. */
const BACKLOG = 500;
/** Changed records in a tick. Above it the controllers need the processor, and would undo the work anyway. */
const BUSY = 20;
/** Milliseconds without a commit, after which a controller that is behind is no longer waited for. */
const STALLED = 5000;
/** A file that was replaced or deleted behind its writer's back is in no journal. */
const AUDIT_EVERY = 10 * 60_000;

const skimmed = recordTypes.filter((type) => type.writer === 'store' || stageTypes.includes(type));

/** Brings all that the overview needs up to date, a step at a time. */
export function* everything(records: Records): Generator<unknown> {
  for (const subject of surveyedSubjects(records)) yield summaryOf(records, subject);
  for (const key of records.keys(routes)) yield records.derive(routeNames, key);
  for (const type of skimmed) yield* records.skims(type);
}

/** Afterwards, what the steps ask for is in the cache, but for the little that changed meanwhile. */
export async function prepare(tracker: Tracker, signal: AbortSignal, steps = everything): Promise<Records> {
  for (let round = 0, before = -Infinity; round < 3 && tracker.refresh().changes - before > BACKLOG; round++) {
    before = tracker.changes;
    await inSlices(steps(tracker.records), signal);
  }
  return tracker.records;
}

/** Runs until the signal ends it. */
export async function keepUp(tracker: Tracker, log: Log, signal: AbortSignal): Promise<void> {
  const isBusy = (before: number): boolean =>
    tracker.changes - before > BUSY ||
    (laggards(tracker.marks, tracker.marks).length > 0 && performance.now() - tracker.committedAt < STALLED);
  const untilCalm = async (): Promise<void> => {
    for (let before = -Infinity; isBusy(before); await pause(TICK, undefined, { signal })) before = tracker.changes;
  };
  const work = async (steps: Iterator<unknown>): Promise<void> => {
    for (let [before, since] = [tracker.changes, performance.now()]; !runSlice(steps);) {
      boundLargeHeap();
      await breathe(undefined, { signal });
      if (isBusy(before)) await untilCalm();
      else if (performance.now() - since < TICK) continue;
      [before, since] = [tracker.changes, performance.now()];
    }
  };
  for (let [done, audited] = [-Infinity, performance.now()]; !signal.aborted;) {
    try {
      if (tracker.changes - done > BACKLOG) {
        await untilCalm();
        done = tracker.changes;
        await work(everything(tracker.records));
      } else if (performance.now() - audited > AUDIT_EVERY) {
        audited = performance.now();
        await work(tracker.records.audit());
      } else {
        const seen = tracker.version;
        await pause(TICK, undefined, { signal });
        await tracker.next(seen, AUDIT_EVERY / 10, signal);
      }
    } catch (error) {
      if (signal.aborted) return;
      log.warn('the status cannot be worked out', { error });
      await pause(AUDIT_EVERY / 10, undefined, { signal }).catch(() => undefined);
    }
  }
}
