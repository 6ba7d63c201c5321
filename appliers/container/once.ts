import type { Result } from '../applier.ts';
import type { Fleet } from './fleet.ts';
import { type ContainerItem, fingerprintOf } from './identity.ts';
import type { Container } from './inspect.ts';
import type { Life } from './life.ts';
import { lastLogs } from './verdict.ts';

const COMPLETED: Result = { state: 'ready', facts: { readBack: 'it has run to its end', ran: true } };

/** Its container may have been pruned since, which is no reason to run it again. */
export function completed({ shape, memory }: ContainerItem): Result | undefined {
  return shape.once && memory?.completed === fingerprintOf(shape) ? COMPLETED : undefined;
}

/** It never started, a power cut ended it, or it has rested since it failed. */
export function isDue(container: Container, life: Life, item: ContainerItem): boolean {
  if (container.status !== 'down') return container.status === 'paused';
  const rested = life.restedAt === container.finishedAt && performance.now() >= life.restingUntil;
  return rested || !hasEnded(item, container);
}

export async function noteRetry(item: ContainerItem, container: Container): Promise<void> {
  if (container.ended) await item.remember({ addresses: {}, ...item.memory, retriedAfter: container.finishedAt });
}

/** Says how a container that is to run once is doing. One that failed is started again, after a pause that grows. */
export async function judgeOnce(fleet: Fleet, item: ContainerItem, container: Container, life: Life): Promise<Result> {
  const { name } = item.shape;
  const ended = hasEnded(item, container);
  if (ended && container.exitCode === 0) {
    await item.remember({ addresses: {}, ...item.memory, completed: fingerprintOf(item.shape) });
    return COMPLETED;
  }
  if (ended && life.restedAt !== container.finishedAt) {
    life.restedAt = container.finishedAt;
    life.restingUntil = performance.now() + Math.min(1000 * 2 ** life.rests++, 300_000);
    life.lastExit = container.outOfMemory ? 'ran out of memory' : `exited with ${container.exitCode}`;
  }
  if (life.rests === 0)
    return { state: 'applying', reason: 'Running', message: `${name} has not ended yet`, checkIn: 1000 };
  return {
    state: 'failed',
    reason: 'Exited',
    message: `${name} ${life.lastExit}, and is tried again`,
    fix: 'Read its log. What depends on it starts once it has exited with 0.',
    facts: { logs: await lastLogs(fleet, item, container) },
    checkIn: Math.max(life.restingUntil - performance.now(), 1000),
  };
}

/** Whether its latest run has. The time of its start cannot tell: Podman often notes a short run's end before its start. */
function hasEnded({ memory }: ContainerItem, container: Container): boolean {
  return container.ended && container.finishedAt !== memory?.retriedAfter;
}
