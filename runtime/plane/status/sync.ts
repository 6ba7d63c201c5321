import { setTimeout as pause } from 'node:timers/promises';
import { codeOf, Failure, messageOf } from '../../../resources/failure.ts';
import { callControl, isNotRunning } from '../../protocol/rpc/control.ts';
import { askSupervisor, within } from './plane.ts';

/** Even with no time to wait, the store gets this long to answer. */
export const ONE_LOOK = 5000;

/**
 * Has the store read every edit saved so far, and gives whether it is paused. A store process that is restarting is
 * waited for until the deadline, and a control plane that has yet to start for `starting` milliseconds.
 */
export async function syncStore(folder: string, deadline: number, starting: number): Promise<boolean> {
  const began = performance.now();
  const end = Math.max(deadline, began + ONE_LOOK);
  for (;;) {
    try {
      const call = (signal: AbortSignal) =>
        callControl<{ paused?: unknown }>(folder, 'store', 'sync', undefined, { signal });
      const { paused } = await within(end - performance.now(), call);
      await untilStarted(folder, end);
      return paused !== undefined;
    } catch (error) {
      const absent = isNotRunning(error) || codeOf(error) === 'CONNECTION_LOST';
      const { running } = await askSupervisor(folder);
      if (absent && !running && performance.now() > Math.min(deadline, began + starting)) throw error;
      if (!absent || performance.now() > end) {
        const cause = absent ? 'it is not running' : messageOf(error);
        throw new Failure(
          `The store process has not read the last edits: ${cause}`,
          '`mesh describe` and the log of `mesh up` say more.',
        );
      }
      await pause(100);
    }
  }
}

/** Until the link has started, the records still say who was connected to the one before it. */
async function untilStarted(folder: string, end: number): Promise<void> {
  const starting = async (): Promise<boolean> =>
    (await askSupervisor(folder)).faults.some(({ reason }) => reason === 'Starting');
  while (performance.now() < end && (await starting())) await pause(50);
}
