import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { codeOf, Failure, isFailure, messageOf } from '../../resources/failure.ts';
import { closest } from '../../resources/parse/suggest.ts';
import { plain } from './describe/text/lines.ts';
import * as backup from './commands/backup.ts';
import * as host from './commands/host.ts';
import * as importing from './commands/import.ts';
import * as inspect from './commands/inspect.ts';
import * as machine from './commands/machine.ts';
import * as modules from './commands/modules.ts';
import * as network from './commands/network.ts';
import * as plane from './commands/plane.ts';
import * as store from './commands/store.ts';
import { complete } from './completion.ts';
import { implyMesh, withPlace } from './place.ts';

const groups = [store, plane, inspect, modules, network, importing, host, machine, backup];

/** The commands of `mesh --help`, in the order of an operator's day. One that is not listed comes last. */
const headings: Record<string, string[]> = {
  'Start a mesh:': ['init', 'up', 'ps', 'token', 'import'],
  'Change it:': ['validate', 'diff', 'wait', 'confirm', 'secret', 'purge', 'leave'],
  'Look at it:': ['describe', 'get', 'events', 'logs', 'render', 'graph', 'doctor'],
  'Reach into it:': ['exec', 'run', 'call'],
  'On a machine:': ['join', 'host', 'rescue', 'executable'],
  'Recover it:': ['backup', 'restore', 'recovery-key'],
  'Get help:': ['explain', 'schema', 'completion'],
};

const EXAMPLES = `
Examples:
  mesh init                       write a starter store in this folder
  mesh up                         run the control plane on it
  mesh describe                   what is wrong, and what to do about it
  mesh wait --all                 until the machines have followed your edits
  mesh describe --help            each command has examples of its own

Exit code 0 is success, 1 is "no" (invalid, not ready, differs, not found), 2 is wrong usage or a failure to run.`;

/** Commands of kubectl and Compose that `mesh` does without, and what takes their place. */
const habits: [string[], string][] = [
  [['apply', 'create', 'edit'], 'Save the file in the store: that applies it. `mesh wait --all` follows it.'],
  [['delete', 'rm', 'down'], 'Delete the resource from the store. Its data stays until `mesh purge`.'],
  [['stop', 'start'], 'Set `suspend: true` in the assignment to stop it, and take that out to start it.'],
  [['restart'], 'Set `suspend: true` in the assignment, run `mesh wait NAME`, and take it out again.'],
  [['status', 'ls', 'list'], 'Run `mesh describe`, or `mesh get all`.'],
  [['rollout', 'rollback'], '`mesh wait NAME` follows a rollout. To go back, undo the edit in the store.'],
  [['pull'], "Change the image's tag or digest in the store, and the node pulls it."],
];

export function createProgram(): Command {
  const program = new Command('mesh')
    .description('Runs a mesh of ordinary Linux machines from a folder of resource files.')
    .version(manifest.version)
    .addHelpText('after', EXAMPLES)
    .showHelpAfterError('Add --help for usage and examples.')
    .configureHelp({ subcommandTerm: (command) => command.name(), subcommandDescription: summaryOf })
    .exitOverride();
  for (const group of groups) group.register(program);
  arrange(program);
  program.on('command:*', ([word = '']: string[]) => {
    const names = program.commands.map((each) => each.name());
    const meant = closest(word, names);
    const guess = meant ? `Did you mean "${meant}"?` : '`mesh --help` lists them.';
    throw new Failure(`There is no command "${word}".`, habits.find(([words]) => words.includes(word))?.[1] ?? guess);
  });
  for (const each of program.commands.filter((one) => ['exec', 'call'].includes(one.name())))
    each.showHelpAfterError('Put -- before a command or arguments with options of their own. Add --help for examples.');
  return program;
}

export async function run(args: string[]): Promise<void> {
  process.stdout.on('error', (error) =>
    process.exit(codeOf(error) === 'EPIPE' ? (process.exitCode ?? 0) : fail(error)),
  );
  // With nobody to read the commentary, the work still goes on.
  process.stderr.on('error', () => undefined);
  let chosen: Command | undefined;
  try {
    const program = createProgram().hook('preAction', (_program, command) => implyMesh((chosen = command)));
    if (args[0] !== '__complete') await program.parseAsync(withCommandFirst(args), { from: 'user' });
    else process.stdout.write((await complete(program, args.slice(1))).map((word) => `${word}\n`).join(''));
  } catch (error) {
    process.exitCode =
      error instanceof CommanderError ? (error.exitCode === 0 ? 0 : 2) : fail(await withPlace(error, chosen));
  }
}

/** Says why, and gives the exit code. */
function fail(error: unknown): number {
  const fix = isFailure(error) && error.fix ? error.fix.split('\n').map((line) => `  ${line}`) : [];
  process.stderr.write([...`mesh: ${messageOf(error)}`.split('\n'), ...fix].map((line) => `${plain(line)}\n`).join(''));
  if (process.env.MESH_DEBUG && error instanceof Error) process.stderr.write(`${error.stack}\n`);
  return isFailure(error) ? error.exitCode : 2;
}

/** `mesh --store DIR get nodes` is how an alias passes the common options. One after the command still wins. */
function withCommandFirst(args: string[]): string[] {
  const [first = '', second, ...rest] = args;
  const [, name, value] = /^--(store|state)(?:=(.*))?$/s.exec(first) ?? [];
  if (!name || (value ?? second) === undefined) return args;
  process.env[`MESH_${name.toUpperCase()}`] = value ?? second;
  return withCommandFirst(value === undefined ? rest : args.slice(1));
}

function arrange(program: Command): void {
  const order = Object.values(headings).flat();
  const rank = (command: Command): number =>
    order.includes(command.name()) ? order.indexOf(command.name()) : order.length;
  for (const command of (program.commands as Command[]).sort((a, b) => rank(a) - rank(b))) {
    command.helpGroup(Object.keys(headings).find((heading) => headings[heading]!.includes(command.name())) ?? 'More:');
  }
  program.commandsGroup('Get help:').helpCommand('help [command]', 'show the help of a command');
}

function summaryOf(command: Command): string {
  return (command.summary() || command.description()).replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
}
