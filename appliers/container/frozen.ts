import { textOrNone } from '../profile/proc.ts';
import type { Life } from './life.ts';

const EVERY = 5000;

/**
 * A process that a signal has stopped still accepts connections, and its runtime says that it runs. Calls `news` when a
 * container has been so at two looks in a row, and when it no longer is. Gives a way to stop.
 */
export function watchFrozen(lives: () => Iterable<Life>, news: (life: Life) => void): () => void {
  const timer = setInterval(() => {
    for (const life of lives()) {
      const was = life.frozen;
      life.stoppedLooks = life.pid > 0 && isStopped(life.pid) ? life.stoppedLooks + 1 : 0;
      if (life.frozen !== was) news(life);
    }
  }, EVERY).unref();
  return () => clearInterval(timer);
}

/** The first process or, where that is an init, all that it has started. An app may have reasons to stop a child. */
export function isStopped(pid: number): boolean {
  const stopped = (one: number | string): boolean => /\) T [^)]*$/.test(textOrNone(`/proc/${one}/stat`));
  if (stopped(pid)) return true;
  if (!/(init|tini|catatonit)$/.test(textOrNone(`/proc/${pid}/comm`).trim())) return false;
  const children = textOrNone(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean);
  return children.length > 0 && children.every(stopped);
}
