// What the rest of the product needs to know when it runs as one file, and not from the npm package.
import type { FolderFile } from '../../resources/parse/module/content.ts';
import type { Payload } from './payload.ts';

export interface Carried {
  file: string;
  /** The executable, which has Node in it. Otherwise it is the portable script. */
  native: boolean;
  payload: Payload;
}

/** The launcher leaves it here, since each bundle has its own copy of this module. */
export const CARRIED = Symbol.for('meshwright.carried');

/** As the first argument, it starts a supervised process in place of a command. */
export const CHILD = '__child';

/** The executable takes Node's options only from its environment. */
export const LEAN_OPTIONS = '--max-semi-space-size=1 --v8-pool-size=1';

export function carried(): Carried | undefined {
  return (globalThis as { [CARRIED]?: Carried })[CARRIED];
}

/** Starts the one file again, or its copy at `file`, as a process that lives long. Undefined in the npm package. */
export function carriedCommand(args: string[], file = carried()?.file): string[] | undefined {
  if (!file) return undefined;
  if (carried()?.native) return ['/usr/bin/env', `NODE_OPTIONS=${LEAN_OPTIONS}`, file, ...args];
  return [process.execPath, ...LEAN_OPTIONS.split(' '), file, ...args];
}

/** The files of each built-in module, by its name. Undefined in the npm package. */
export function carriedModules(): Map<string, Map<string, FolderFile>> | undefined {
  const payload = carried()?.payload;
  if (!payload) return undefined;
  const modules = new Map<string, Map<string, FolderFile>>();
  for (const path of payload.paths) {
    const [, name, below] = /^resources\/modules\/([^/]+)\/(.+)$/.exec(path) ?? [];
    if (name && below) modules.set(name, (modules.get(name) ?? new Map()).set(below, payload.read(path)));
  }
  return modules;
}
