import { type Command, Option } from 'commander';
import { command, type Where } from '../command.ts';

interface HostOptions extends Where {
  token?: string;
  root?: string;
  leave?: boolean;
}

const local = (): Promise<typeof import('../local/main.ts')> => import('../local/main.ts');

export function register(program: Command): void {
  command(program, 'join <token>', 'join this machine to a mesh, and install its host as a service', [
    'sudo mesh join mesh1_…',
    'sudo mesh join mesh1_… --yes',
  ])
    .option('-y, --yes', 'on a machine that is in use, agree that a container runtime may be installed')
    .action(async (token: string, options: { yes?: boolean }) => (await local()).joinMesh(token, options));

  command(program, 'host', "run this machine's host in the foreground", [
    'sudo mesh host --token mesh1_…',
    'mesh host --root ./ace --token "$(mesh token create ace)"',
    'sudo mesh host --leave',
  ])
    .option('--token <token>', 'join with this token first')
    .option('--root <dir>', 'keep every path below this folder: a partial host, which needs no privileges')
    .addOption(
      new Option('--leave', 'remove all that the mesh made here, also with no control plane; data stays').conflicts(
        'token',
      ),
    )
    .action(async (options: HostOptions) => {
      const { leaveHere, runHost } = await local();
      await (options.leave ? leaveHere(options) : runHost(options));
    });

  command(program, 'rescue [node]', "discard a host's local state and have the mesh derive it again", [
    'mesh rescue ace    # beside the control plane',
    'sudo mesh rescue   # on the node itself',
  ])
    .option('--root <dir>', 'the partial host under this folder')
    .action(async (node: string | undefined, options: HostOptions) =>
      node === undefined
        ? (await local()).rescueHere(options)
        : (await import('../control/main.ts')).rescue(node, options),
    );
}
