import { realpathSync } from 'node:fs';

/** How this very program is started again, with `args`. */
export function selfCommand(...args: string[]): string[] {
  return [process.execPath, ...process.execArgv, realpathSync(process.argv[1]!), ...args];
}
