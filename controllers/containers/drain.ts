import type { Backend } from '../../resources/records/backend.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { awaitNoConnections } from '../../resources/shell/connections.ts';
import { shapesOf } from './container-set.ts';

const LIMIT = 15_000;
/** For the action to reach its host, and its report to come back. */
export const DRAIN_MARGIN = 5_000;

/** How long requests that are under way get to finish. */
export function drainLimit({ good }: Backend): number {
  return Math.max(LIMIT, ...shapesOf(good).map(({ stopGracePeriod = 0 }) => stopGracePeriod));
}

/** Succeeds once the machine has no connection left to the old containers, or at the limit. */
export function drainAction(key: string, backend: Backend): ActionShape | undefined {
  if (!backend.drain) return undefined;
  const limit = drainLimit(backend);
  return {
    id: shapeId.action(`drain/${key}`),
    type: 'action',
    command: awaitNoConnections(backend.drain.dials, limit),
    timeout: 2 * limit,
    when: { once: true, key: String(backend.drain.until) },
  };
}
