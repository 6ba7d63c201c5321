import { realpathSync } from 'node:fs';
import { carriedCommand } from '../packaging/carried.ts';
import { installedPath } from '../packaging/install.ts';

/** A host allocates little, and V8 would otherwise keep some tens of megabytes ready for it. */
const FRUGAL = ['--max-semi-space-size=1', '--v8-pool-size=1'];

/** How this very program is started again, with `args`. */
export function selfCommand(...args: string[]): string[] {
  const carried = carriedCommand(args, installedPath());
  if (carried) return carried;
  return [process.execPath, ...new Set([...FRUGAL, ...process.execArgv]), realpathSync(process.argv[1]!), ...args];
}
