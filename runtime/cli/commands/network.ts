import { type Command, Option } from 'commander';
import { command, type Where } from '../command.ts';

export function register(program: Command): void {
  command(program, 'doctor [node]', 'try names, paths between nodes and provisions now, and name the layer at fault', [
    'mesh doctor',
    'mesh doctor ace',
    'mesh doctor -o json',
  ])
    .addOption(new Option('-o, --output <format>', 'print the results as data').choices(['json']))
    .action(async (node: string | undefined, options: Where & { output?: string }) => {
      process.exitCode = await (await import('../doctor/main.ts')).doctor(node, options);
    });
}
