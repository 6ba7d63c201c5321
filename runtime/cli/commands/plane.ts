import { type Command, Option } from 'commander';
import type { UpOptions } from '../../plane/main.ts';
import { command, type Where } from '../command.ts';

export function register(program: Command): void {
  command(program, 'up', 'Run the control plane, in the foreground', [
    'mesh up',
    'mesh up --listen 203.0.113.10:7443 --single-process',
    'mesh up --metrics 9464',
  ])
    .option('--listen <host:port>', 'where hosts reach the link; with no host, every address', ':7443')
    .option('--single-process', 'run all controllers in one process, for a small machine')
    // The control plane's own service passes this one: to change its script would restart it.
    .addOption(new Option('--packed').hideHelp().implies({ singleProcess: true }))
    .option(
      '--metrics <[host:]port>',
      'where to serve Prometheus metrics, or `off`; port 0 is a free one',
      '127.0.0.1:0',
    )
    .option('--hung-after <seconds>', 'restart a process that has been silent and idle this long', '20')
    .action(async (options: UpOptions) => {
      const { loadSupervisor } = await import('../../plane/main.ts');
      await (await loadSupervisor()).up(options);
    });

  command(program, 'ps', "List the control plane's processes", ['mesh ps', 'mesh ps -o json'])
    .addOption(new Option('-o, --output <format>', 'the form of the list').choices(['json']))
    .action(async (options: Where) => (await import('../control/main.ts')).ps(options));

  const token = program.command('token').description('Make tokens that let machines join');
  token.addHelpText('after', '\nExamples:\n  mesh token create ace');
  command(token, 'create <node>', 'Print a token that lets one machine join as this Node, once, within an hour', [
    'mesh token create ace',
    'mesh token create ace --replace',
  ])
    .option('--replace', 're-key a node that has joined; its old key works until the token is used')
    .action(async (node: string, options: Where) => {
      await (await import('../control/main.ts')).createToken(node, options);
    });

  command(program, 'leave <node>', 'Remove what the mesh made on a node, put back what it replaced, and revoke it', [
    'mesh leave ace',
    'mesh leave ace --force',
  ])
    .option('--force', 'do not wait for the machine, which is dead or gone')
    .action(async (node: string, options: Where) => (await import('../control/main.ts')).leave(node, options));
}
