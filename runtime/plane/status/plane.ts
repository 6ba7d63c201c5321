import { setTimeout as pause } from 'node:timers/promises';
import { type Condition, notReady } from '../../../resources/sdk/conditions.ts';
import { messageOf } from '../../../resources/failure.ts';
import { callControl, isNotRunning } from '../../protocol/rpc/control.ts';
import type { ProcessStatus } from '../../protocol/process-status.ts';
import { count } from '../../platform/words.ts';
import type { Plane } from '../../protocol/api/status.ts';
import type { Tracker } from './cache/tracker.ts';
import { lateCondition } from './conditions.ts';
import { laggards } from './marks.ts';

const ANSWER_WITHIN = 3000;
const CATCH_UP_WITHIN = 1500;

/** Gives an edit that is on its way through the controllers a moment to arrive. */
export async function lookAtPlane(folder: string, tracker: Tracker, silent = false): Promise<Plane> {
  const { running, faults } = silent ? unanswered(new Error(noAnswer(ANSWER_WITHIN))) : await askSupervisor(folder);
  const since = new Map(tracker.refresh().marks);
  let late = laggards(since, since);
  if (late.length > 0 && running && faults.length === 0)
    late = await tracker.catchUp(since, performance.now() + CATCH_UP_WITHIN);
  return { running, late, faults: late.length > 0 && faults.length === 0 ? [lateCondition(late)] : faults };
}

export async function askSupervisor(folder: string): Promise<Omit<Plane, 'late'>> {
  try {
    const processes = await within(ANSWER_WITHIN, (signal) =>
      callControl<ProcessStatus[]>(folder, 'supervisor', 'ps', undefined, { signal }),
    );
    return { running: true, faults: processes.flatMap(faultOf) };
  } catch (error) {
    return unanswered(error);
  }
}

function unanswered(error: unknown): Omit<Plane, 'late'> {
  const fault = isNotRunning(error)
    ? notReady(
        'ControlPlaneDown',
        'the control plane is not running. This is what it last knew; nodes keep running what they have',
        {
          fix: 'Start it with `mesh up`, or as the service mesh-daemon-control-plane where that is installed.',
        },
      )
    : notReady('ControlPlaneSilent', `the control plane cannot be asked: ${messageOf(error)}`, {
        fix: 'Look at the log of `mesh up`, and restart it if it hangs.',
      });
  return { running: false, faults: [fault] };
}

function noAnswer(milliseconds: number): string {
  return `no answer within ${Math.ceil(milliseconds / 1000)} s`;
}

/** A stopped process still accepts a connection, and then never answers. */
export async function within<T>(milliseconds: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const over = new AbortController();
  const expired = pause(Math.max(milliseconds, 0), undefined, { signal: over.signal }).then(() => {
    throw new Error(noAnswer(milliseconds));
  });
  return Promise.race([call(over.signal), expired]).finally(() => over.abort());
}

function faultOf({ name, state, restarts, lastExit, error }: ProcessStatus): Condition[] {
  if (state !== 'running') {
    if (state === 'starting' && restarts === 0) return [notReady('Starting', `the ${name} process is starting`)];
    const [is, why] = [state === 'backoff' ? 'down' : state, error ?? lastExit];
    const message = `the ${name} process is ${is}, after ${count(restarts, 'restart')}${why ? `: ${why}` : ''}`;
    return [
      notReady('ProcessDown', message, {
        fix: 'It is started again by itself. If this lasts, the log of `mesh up` says why.',
      }),
    ];
  }
  const fix = "Make room on the disk of the control plane's state, or make it writable. It then goes on by itself.";
  return error ? [notReady('CannotCommit', `the ${name} process cannot save its work: ${error}`, { fix })] : [];
}
