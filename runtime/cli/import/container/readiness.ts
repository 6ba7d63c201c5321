import { setTimeout as pause } from 'node:timers/promises';
import { Failure, isFailure, messageOf } from '../../../../resources/failure.ts';
import type { Api } from '../../../protocol/api/client.ts';
import { awaitGoal } from '../../describe/goal.ts';
import { obstaclesOf } from '../../describe/wait.ts';

/** An imported assignment, in a running mesh. */
export interface Subject {
  api: Api;
  name: string;
  node: string;
}

/** What stands between an assignment and being ready. */
export interface Obstacle {
  /** Waiting longer cannot help. */
  blocked: boolean;
  text: string;
}

const SLICE = 3000;
const AFTER_ERROR = 500;

/** Waits for the assignment as it is now written, and gives up early once its rollout has failed. */
export async function untilReady(subject: Subject, timeout: number, signal?: AbortSignal): Promise<void> {
  const { api, name: assignment, node } = subject;
  const deadline = performance.now() + timeout;
  for (let hopeless = 0; ;) {
    const obstacle = await look(subject, signal);
    signal?.throwIfAborted();
    if (!obstacle) return;
    const { failed } = await api.call('GET /v1/assignments/{assignment}/rollout', { assignment, node });
    // The first verdict may rest on a port that the old container has only just let go of.
    hopeless = failed || obstacle.blocked ? hopeless + 1 : 0;
    if (hopeless > 1 || performance.now() > deadline) throw new Failure(obstacle.text, undefined, 1);
  }
}

/** Waits for a moment, and gives what still stands in the way. A control plane that cannot be asked is that too. */
export async function look({ api, name }: Subject, signal?: AbortSignal): Promise<Obstacle | undefined> {
  try {
    const outcome = await awaitGoal(api, { words: [`assignment/${name}`], until: 'ready', timeout: SLICE }, { signal });
    return outcome.total > 0 ? { blocked: outcome.blocked, text: obstaclesOf(outcome) } : undefined;
  } catch (error) {
    // An error may come at once, and the caller asks again until its deadline.
    await pause(AFTER_ERROR, undefined, { signal });
    return { blocked: false, text: [messageOf(error), isFailure(error) && error.fix].filter(Boolean).join('\n  ') };
  }
}
