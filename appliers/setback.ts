import { Failure, messageOf } from '../resources/failure.ts';
import type { Result } from './applier.ts';
import { lastLines, type Ran } from './program.ts';

/** Ends an applier's call early, with the result to report. Outside an applier it is a `Failure` like any other. */
export class Setback extends Failure {
  constructor(readonly result: Result & { reason: string; message: string }) {
    super(result.message, result.fix);
  }
}

/** A result for each item, whatever happens to the others. */
export function eachResult<T>(items: T[], apply: (item: T) => Promise<Result>): Promise<Result[]> {
  return Promise.all(items.map((item) => apply(item).catch(resultOf)));
}

export function resultOf(error: unknown): Result {
  const setback = error instanceof Setback ? error : diskFull(messageOf(error));
  return setback?.result ?? { state: 'failed', reason: 'Error', message: messageOf(error) };
}

/** For a failure whose words say that there was no room. It is tried again, and is no fault of the module's. */
export function diskFull(message: string): Setback | undefined {
  if (!/no space left on device|disk quota exceeded/i.test(message)) return undefined;
  const fix = 'Free some space on the node. It goes on by itself once there is room.';
  return new Setback({
    state: 'failed',
    reason: 'DiskFull',
    message: `the disk is full: ${message}`,
    fix,
    checkIn: 5000,
  });
}

/** A program's last words, on one line. */
export function complaint(ran: Ran, count = 2): string {
  if (ran.timedOut) return 'it did not answer in time';
  const lines = lastLines(ran.stderr.trim() || ran.stdout, 20).filter((line) => !/^(See|Run) '.* --help'/.test(line));
  return lines.slice(-count).join(' ').trim() || `it exited with ${ran.code}`;
}
