import { type Command, Option } from 'commander';

export type { Where } from '../protocol/location.ts';

/** Adds a command with the common options and its examples. An action imports its work lazily, from a `main.ts`. */
export function command(parent: Command, usage: string, summary: string, examples: string[]): Command {
  return parent
    .command(usage)
    .description(summary)
    .addOption(new Option('--store <dir>', 'the folder of resource files (default: this folder)').env('MESH_STORE'))
    .addOption(
      new Option('--state <dir>', "the control plane's state (default: in your state folder)").env('MESH_STATE'),
    )
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
