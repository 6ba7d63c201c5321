import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnvironment } from './program.ts';

/** Where a program is, as `run` would find it. */
export function pathOf(program: string): string | undefined {
  const folders = (cleanEnvironment().PATH ?? '').split(':').filter(Boolean);
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path));
}
