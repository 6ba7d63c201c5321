import { messageOf } from '../../resources/failure.ts';
import type { ShapeFacts } from '../../resources/shapes/report.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import type { Result } from '../applier.ts';
import { lastLines } from '../program.ts';
import { Secrets } from '../queues/secrets.ts';
import { DEFAULT_TIMEOUT, type PerformOptions } from './perform.ts';
import type { Outcome } from './spawn.ts';

/** Secrets are hidden before lines are cut to length, which could leave half of one. */
export function factsOf(shape: ActionShape, { exitCode, output, printed }: Outcome): ShapeFacts {
  const secrets = new Secrets();
  secrets.learn(shape);
  return {
    output: secrets.redact(output).trimEnd() || undefined,
    logs: exitCode === 0 ? undefined : lastLines(secrets.redact(printed)),
  };
}

export function failure(shape: ActionShape, { exitCode, timedOut }: Outcome, facts: ShapeFacts = {}): Result {
  const said = facts.logs?.length ? `: ${facts.logs.at(-1)}` : '';
  const message = timedOut
    ? `it was ended after ${(shape.timeout ?? DEFAULT_TIMEOUT) / 1000} s${said}`
    : `it exited with ${exitCode}${said}`;
  return { state: 'failed', started: true, reason: timedOut ? 'TimedOut' : 'Exited', message, facts };
}

/** A run that could not begin, for want of its container or its user, is a failed run too. */
export function notStarted({ stderr }: PerformOptions): (error: unknown) => Outcome {
  return (error) => {
    stderr?.write(`${messageOf(error)}\n`);
    return { exitCode: 126, timedOut: false, output: '', printed: messageOf(error) };
  };
}
