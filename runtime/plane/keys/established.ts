import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeDocument } from '../../platform/document.ts';

const writing = new Map<string, Promise<void>>();

/** There from the first join on. Machines then depend on this state, so none of it may be made anew in silence. */
export function establishedPath(state: string): string {
  return join(state, 'keys', 'established.json');
}

/** Joins that arrive together share one write. */
export async function markEstablished(state: string): Promise<void> {
  const path = establishedPath(state);
  if (existsSync(path)) return;
  if (!writing.has(path))
    writing.set(
      path,
      writeDocument(path, { format: 1 }).finally(() => writing.delete(path)),
    );
  await writing.get(path);
}
