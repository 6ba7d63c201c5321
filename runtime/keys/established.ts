import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeDocument } from '../state/document.ts';

/** There from the first join on. Machines then depend on this state, so none of it may be made anew in silence. */
export function establishedPath(state: string): string {
  return join(state, 'keys', 'established.json');
}

export async function markEstablished(state: string): Promise<void> {
  if (!existsSync(establishedPath(state))) await writeDocument(establishedPath(state), { format: 1 });
}
