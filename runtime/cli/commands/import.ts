import type { Command } from 'commander';
import { command } from '../command.ts';

const importer = (): Promise<typeof import('../import/main.ts')> => import('../import/main.ts');
const each = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function register(program: Command): void {
  const group = program
    .command('import')
    .description('turn a Compose file or a running container into a module and its assignment')
    .addHelpText(
      'after',
      '\nExamples:\n  mesh import compose compose.yaml --node ace\n  mesh import container ace/wiki',
    );

  command(group, 'compose <file...>', 'write a module and an assignment from a Compose file, and list what differs', [
    'mesh import compose ~/wiki/compose.yaml --node ace --out ~/home-mesh',
    'mesh import compose compose.yaml compose.prod.yaml --node ace --env-file prod.env --name shop',
    'mesh import compose ~/wiki --node ace --adopt    # it runs on ace: take over its data',
  ])
    .requiredOption('--node <node>', 'the node that is to run it')
    .option('--out <dir>', 'a store, a folder in one, or a new folder (default: the store)')
    .option('--name <name>', "the name of the module and the assignment (default: the project's)")
    .option('--env-file <file>', 'read variables from this file in place of .env; can be repeated', each)
    .option('--profile <name>', 'also import the services of this profile; can be repeated', each)
    .option('--project-name <name>', "the project's name, if Compose was given one with -p")
    .option('--adopt', 'stop the project on the node, and take over its volumes and folders; with --out, only write')
    .option('--timeout <time>', 'with --adopt, how long the new containers have to become ready (default: 2m)')
    .option('-y, --yes', 'do not ask')
    .action(async (files: string[], options) => (await importer()).importCompose(files, options));

  command(group, 'container <node/name>', 'take over a container that was started by hand, with its data in place', [
    'mesh import container ace/wiki',
    'mesh import container ace/wiki --out ../draft    # only write the files',
  ])
    .option('--out <dir>', 'only write the files there, and leave the container alone')
    .option('--name <name>', "the name of the module and the assignment (default: the container's)")
    .option('--timeout <time>', 'how long the new container has to become ready', '2m')
    .option('-y, --yes', 'do not ask')
    .action(async (target: string, options) => (await importer()).importContainer(target, options));
}
