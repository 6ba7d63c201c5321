import { setTimeout as pause } from 'node:timers/promises';

/** Runs `attempt` until it stops throwing, and gives its result. At the deadline, throws its last error. */
export async function eventually(attempt, { timeout = 25_000, interval = 50 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(interval);
    }
  }
}
