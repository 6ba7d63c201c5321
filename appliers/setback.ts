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
  return error instanceof Setback ? error.result : { state: 'failed', reason: 'Error', message: messageOf(error) };
}

/** A program's last words, on one line. */
export function complaint(ran: Ran, count = 2): string {
  if (ran.timedOut) return 'it did not answer in time';
  const lines = lastLines(ran.stderr.trim() || ran.stdout, 20).filter((line) => !/^(See|Run) '.* --help'/.test(line));
  return lines.slice(-count).join(' ').trim() || `it exited with ${ran.code}`;
}
