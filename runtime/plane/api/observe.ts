import type { Plane } from '../../protocol/api/status.ts';
import { requireMesh } from '../status/open.ts';
import { lookAtPlane } from '../status/plane.ts';
import type { Records } from '../status/records.ts';
import type { Context } from './context.ts';

/** The cached status, as of every commit so far. It fails where there is no mesh. */
export function recordsOf(context: Context): Records {
  requireMesh(context);
  return context.tracker().refresh().records;
}

/** What a reading handler begins with: how far the records can be believed, once an edit under way has had a moment. */
export function observe(context: Context): Promise<Plane> {
  requireMesh(context);
  return lookAtPlane(context.folder, context.tracker(), context.fallback === 'no answer');
}
