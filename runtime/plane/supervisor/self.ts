import { fileURLToPath } from 'node:url';
import { carriedCommand, CHILD } from '../../packaging/carried.ts';

/** A small young generation, and no worker threads for a heap this small, keep an idle process near an empty one. */
const LEAN = ['--max-semi-space-size=1', '--v8-pool-size=1'];

/** How this program starts itself again as the supervised process `name`, which is `runChild` of runtime/child. */
export function childCommand(name: string): string[] {
  const carried = carriedCommand([CHILD, name]);
  return carried ?? [process.execPath, ...LEAN, fileURLToPath(new URL('child.cjs', import.meta.url)), name];
}
