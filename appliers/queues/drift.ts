import type { Queues } from './queues.ts';
import type { Target } from './target.ts';

/** An event says that a shape may have drifted. With no id, any of its type may have. */
export async function suspect(queues: Queues, type: string, id?: string): Promise<void> {
  if (id === undefined) return sweep(queues, type);
  const target = queues.targets.get(id);
  if (target) queues.wake(target, true);
}

/** Surveys all that is in place, with one call for each applier, and repairs what has drifted. */
export async function sweep(queues: Queues, only?: string): Promise<void> {
  const byType = new Map<string, Target[]>();
  for (const target of queues.targets.values()) {
    const { kind, shape } = target.operation;
    const state = target.report?.state;
    if (kind !== 'ensure' || (only !== undefined && shape.type !== only) || target.running || target.queued) continue;
    if (state === 'held' || state === 'unknown' || state === 'applying' || state === 'refused') queues.wake(target);
    else if (state === 'ready' && !byType.get(shape.type)?.push(target)) byType.set(shape.type, [target]);
  }
  const surveys = await Promise.all(
    [...byType.values()].map(async (targets) => ({ targets, drifted: await queues.survey(targets) })),
  );
  // All at once, so that repairs keep their order and share their restarts.
  for (const { targets, drifted } of surveys) {
    for (const target of targets) if (drifted?.has(target.id) ?? true) queues.wake(target, true);
  }
}
