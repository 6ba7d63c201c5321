// The work that `runTask` gives to a short-lived process.
import type { Readable } from 'node:stream';
import { writeExecutable } from '../../packaging/build.ts';
import { errorBodyOf } from '../../protocol/api/errors.ts';
import type { TaskAnswer, TaskOrder } from '../../protocol/supervision.ts';
import { examineLive } from '../doctor/live.ts';
import { predictUpload } from './diff.ts';
import { readStoredSecret } from './secret.ts';

type Task = (input: never, stdin: Readable) => Promise<unknown>;

const tasks = {
  diff: predictUpload,
  doctor: examineLive,
  secret: readStoredSecret,
  executable: ({ path }: { path: string }): Promise<void> => writeExecutable(path),
} satisfies Record<string, Task>;

export type Tasks = typeof tasks;

export async function perform(name: string, input: unknown, stdin: Readable): Promise<unknown> {
  const task: Task = tasks[name as keyof Tasks];
  return task(input as never, stdin);
}

export async function answer({ name, input }: TaskOrder): Promise<void> {
  const said: TaskAnswer = await perform(name, input, process.stdin).then((result) => ({ result }), errorBodyOf);
  process.send?.(said, () => process.exit(0));
}
