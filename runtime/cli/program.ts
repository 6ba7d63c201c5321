import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { codeOf, isFailure, messageOf } from '../../resources/failure.ts';
import * as backup from './commands/backup.ts';
import * as host from './commands/host.ts';
import * as importing from './commands/import.ts';
import * as inspect from './commands/inspect.ts';
import * as machine from './commands/machine.ts';
import * as modules from './commands/modules.ts';
import * as network from './commands/network.ts';
import * as plane from './commands/plane.ts';
import * as store from './commands/store.ts';

const groups = [store, plane, inspect, modules, network, importing, host, machine, backup];

export function createProgram(): Command {
  const program = new Command('mesh')
    .description('Runs a mesh of ordinary Linux machines from a folder of resource files.')
    .version(manifest.version)
    .exitOverride();
  for (const group of groups) group.register(program);
  return program;
}

export async function run(args: string[]): Promise<void> {
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 2));
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    const fix = isFailure(error) && error.fix ? `\n  ${error.fix}` : '';
    process.stderr.write(`mesh: ${messageOf(error)}${fix}\n`);
    if (process.env.MESH_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`);
    process.exitCode = isFailure(error) ? error.exitCode : 2;
  }
}
