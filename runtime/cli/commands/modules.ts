import { type Command, InvalidArgumentError } from 'commander';
import type { CallOptions, ExecOptions, LogsOptions, PurgeOptions } from '../operate/main.ts';
import { command } from '../command.ts';
import { secretCommand } from './store.ts';

const operate = (): Promise<typeof import('../operate/main.ts')> => import('../operate/main.ts');
const NODE = ['-n, --node <node>', 'the node, for an assignment that is on several'] as const;

export function register(program: Command): void {
  command(secretCommand(program), 'get <name> [variable]', "print a Secret, or an assignment's variable", [
    'mesh secret get smtp-password',
    'mesh secret get postgres/POSTGRES_PASSWORD',
  ])
    .option(...NODE)
    .action(async (name: string, variable: string | undefined, options: CallOptions) =>
      (await operate()).getSecret(name, variable, options),
    );

  command(
    secretCommand(program),
    'rotate <assignment> [secret]',
    "replace a generated secret, or a provision's credentials",
    ['mesh secret rotate forge/SECRET_KEY', 'mesh secret rotate forge/postgres-database'],
  )
    .option('-y, --yes', 'do not ask')
    .action(async (name: string, secret: string | undefined, options: CallOptions) =>
      (await operate()).rotateSecret(name, secret, options),
    );

  command(program, 'logs <assignment> [part]', "print the logs of an assignment's containers, daemon or job", [
    'mesh logs forge',
    'mesh logs forge/app -f --tail 20',
    'mesh logs node/ace',
  ])
    .option(...NODE)
    .option('-f, --follow', 'keep printing new lines')
    .option('--tail <lines>', 'start this many lines from the end', count)
    .action(async (name: string, part: string | undefined, options: LogsOptions) =>
      (await operate()).logs(name, part, options),
    );

  command(program, 'exec <assignment> [command...]', 'run a command in a container (default: sh)', [
    'mesh exec forge',
    'mesh exec postgres -- psql -U postgres',
    'mesh exec photos/server --node ace -- ls /data',
  ])
    .option(...NODE)
    .option('-c, --container <name>', 'the container, for a module that has several')
    .option('-u, --user <user>', "the user to run as (default: the container's)")
    .option('-i, --stdin', 'pass stdin on, as is always done')
    .option('-t, --tty', 'give it a terminal (default: if this command has one)')
    .option('-T, --no-tty', 'give it no terminal')
    .action(async (name: string, words: string[], options: ExecOptions) =>
      (await operate()).exec(name, words, options),
    );

  command(program, 'call <capability...>', "run an assignment's capability, with arguments and stdin", [
    'mesh call forge/add-user ada',
    'mesh call backups/snapshot --node nas -- --full',
  ])
    .option(...NODE)
    .option('--as-node', "call as this machine's node (default: where there is a host and no control plane)")
    .option('--root <dir>', 'call as the node whose host runs under this folder')
    .action(async (words: string[], options: CallOptions) => (await operate()).call(words, options));

  command(program, 'run <job...>', "run an assignment's job now", [
    'mesh run forge/gc',
    'mesh run backups/nightly --node nas',
  ])
    .option(...NODE)
    .action(async (words: string[], options: CallOptions) => (await operate()).run(words, options));

  command(program, 'purge [id...]', "delete a deleted assignment's data and secrets, or copies left behind", [
    'mesh purge',
    'mesh purge forge',
    'mesh purge forge --node ace --yes',
  ])
    .option('--node <node>', 'only the copy that was left behind on this node')
    .option('-y, --yes', 'do not ask')
    .option('--timeout <duration>', 'how long to wait for the nodes', '5m')
    .action(async (words: string[], options: PurgeOptions) => (await operate()).purge(words, options));
}

function count(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a number of lines.');
  return Number(text);
}
