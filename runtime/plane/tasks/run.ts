import { type ChildProcess, spawn } from 'node:child_process';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Failure } from '../../../resources/failure.ts';
import { carried, CHILD } from '../../packaging/carried.ts';
import { failure, failureOf, isErrorBody } from '../../protocol/api/errors.ts';
import type { TaskAnswer, TaskOrder } from '../../protocol/supervision.ts';
import type { Tasks } from './main.ts';

export interface TaskOptions {
  stdin?: Readable;
  /** Ends the task. */
  signal?: AbortSignal;
  /** Set in a command's own process, which serves nobody else and is soon gone: the task then runs in it. */
  fallback?: unknown;
}

/** Does heavy work in a process of its own, so that the one that asks stays responsive and keeps none of its memory. */
export async function runTask<Name extends keyof Tasks>(
  name: Name,
  input: Parameters<Tasks[Name]>[0],
  { stdin = Readable.from([]), signal, fallback }: TaskOptions,
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  if (fallback) return (await (await import('./main.ts')).perform(name, input, stdin)) as never;
  const child = spawn(process.execPath, [...launcher(), name], {
    stdio: ['pipe', 'ignore', 'ignore', 'ipc'],
    signal,
    killSignal: 'SIGKILL',
  });
  // A task that fails stops reading, and its answer says why.
  stdin.pipe(child.stdin!.on('error', () => undefined));
  child.send({ type: 'task', name, input } satisfies TaskOrder, () => undefined);
  const answer = await answerOf(child, name).catch((error: unknown) => {
    throw signal?.aborted ? failure('CANCELLED', 'The call was cancelled.') : error;
  });
  if (isErrorBody(answer)) throw failureOf(answer);
  return answer.result as never;
}

/** Without the options that keep a long-lived process small, since those make heavy work slow. */
function launcher(): string[] {
  const self = carried();
  if (!self) return [fileURLToPath(new URL('child.cjs', import.meta.url))];
  return self.native ? [CHILD] : [self.file, CHILD];
}

function answerOf(child: ChildProcess, name: string): Promise<TaskAnswer> {
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('message', (message: TaskAnswer | { type: 'failed'; message: string }) => {
      if ('type' in message) reject(new Failure(message.message));
      else resolve(message);
    });
    child.on('close', (code, signal) => {
      const message = `The control plane's ${name} process ended (${signal ?? `exit ${code}`}) before it had answered.`;
      reject(new Failure(message, 'See that its machine has free memory, and try again.'));
    });
  });
}
