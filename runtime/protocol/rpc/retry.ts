import { setTimeout as pause } from 'node:timers/promises';
import { Failure } from '../../../resources/failure.ts';
import type { ProcessStatus } from '../process-status.ts';
import { callControl, isNotRunning } from './control.ts';

const TIMEOUT = 30_000;

/** Like `callControl`, but waits for a process that its supervisor is still starting. */
export async function callWhenUp<Result>(
  state: string,
  name: string,
  method: string,
  params?: unknown,
): Promise<Result> {
  for (const deadline = performance.now() + TIMEOUT; ; await pause(100)) {
    try {
      return await callControl<Result>(state, name, method, params);
    } catch (error) {
      if (!isNotRunning(error)) throw error;
      const status = (await callControl<ProcessStatus[]>(state, 'supervisor', 'ps')).find((each) => each.name === name);
      if (performance.now() < deadline) continue;
      const cause = status?.lastExit ? ` It last ended with: ${status.lastExit}` : '';
      throw new Failure(`The ${name} process has not started.${cause}`, 'The log of `mesh up` says more.');
    }
  }
}
