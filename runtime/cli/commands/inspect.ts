import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import { command } from '../command.ts';
import { scripts } from '../completion.ts';

const inspect = (): Promise<typeof import('../describe/main.ts')> => import('../describe/main.ts');

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

export function register(program: Command): void {
  command(program, 'get <kind> [name...]', 'list resources with their status', [
    'mesh get nodes',
    'mesh get assignments -l tier=web -o wide',
    'mesh get assignment/forge -o json',
    'mesh get instances --watch',
  ])
    .addOption(output(['wide', 'json', 'yaml', 'name']))
    .option('-l, --selector <labels>', 'only those with these labels: a=b, a!=b, a, !a, "a in (b,c)"')
    .option('-w, --watch', 'print each again when it changes')
    .action(async (kind: string, names: string[], options) => (await inspect()).get([kind, ...names], options));

  command(program, 'describe [kind] [name...]', 'say what is wrong and what to do, for the mesh or one resource', [
    'mesh describe',
    'mesh describe assignment forge',
    'mesh describe node/hub',
    'mesh describe forge                # whatever has that name',
    'mesh describe backend forge.hub    # any record of a controller',
    'sudo mesh describe                 # on a node: what it runs, with no control plane',
    'mesh describe --check || page-me   # in a script',
  ])
    .option('--root <dir>', 'ask the partial host under this folder what it runs')
    .option('--check', 'exit with 1 if anything is not ready, is unknown, or has a failing job')
    .action(async (kind: string | undefined, names: string[], options) =>
      (await inspect()).describe(kind ? [kind, ...names] : [], options),
    );

  command(program, 'wait [resource...]', 'wait until every edit saved so far has been read back from the machines', [
    'mesh wait --all',
    'mesh wait assignment/forge node/hub --timeout 5m',
    'mesh wait assignment/old --for deleted',
  ])
    .option('--all', 'everything in the store')
    .addOption(new Option('--for <state>', 'what to wait for').choices(['ready', 'deleted']).default('ready'))
    .addOption(
      new Option('--timeout <time>', 'how long to wait; 0 looks once').argParser(duration).default(30_000, '30s'),
    )
    .option('--skip-disconnected', 'leave out what is unknown, or waits for a node that is not connected')
    .option('-q, --quiet', 'show no progress')
    .action(async (words: string[], options) => (await inspect()).wait(words, options));

  command(program, 'render <node>', "print a node's declaration, without its secrets", [
    'mesh render hub',
    'mesh render hub -o json',
  ])
    .addOption(output(['yaml', 'json']))
    .action(async (node: string, options) => (await inspect()).render(node, options));

  command(program, 'diff [dir]', 'say what would change on which node if a folder or git revision were the store', [
    'mesh diff ../draft',
    'mesh diff HEAD~1',
    'mesh diff --revision origin/main -o json',
  ])
    .option('--revision <revision>', 'a git revision of the store, also where a folder has that name')
    .option('--full', 'shorten no diff and no list')
    .addOption(output(['json']))
    .action(async (dir: string | undefined, options) => (await import('../diff/main.ts')).diff(dir, options));

  command(program, 'confirm [id...]', 'show the changes that are held, and let them go ahead', [
    'mesh confirm',
    'mesh confirm --yes 3f9a1c07b2de',
  ])
    .option('-y, --yes', 'do not ask')
    .action(async (ids: string[], options) => (await inspect()).confirm(ids, options));

  command(program, 'events [resource...]', 'list what has happened lately, oldest first', [
    'mesh events',
    'mesh events assignment/forge --watch',
    'mesh events --warnings --since 1h',
  ])
    .option('-w, --watch', 'go on, with each new event')
    .option('--warnings', 'only warnings')
    .option('--since <time>', 'only those of the last 30s, 10m or 2h', duration)
    .option('--limit <count>', 'at most this many of the past', positive, 100)
    .addOption(output(['json']))
    .action(async (words: string[], options) => (await inspect()).events(words, options));

  command(program, 'graph [controller]', "draw the mesh, or a controller's machine", [
    'mesh graph',
    'mesh graph -o dot | dot -Tsvg > mesh.svg',
    'mesh graph containers',
  ])
    .addOption(output(['mermaid', 'dot']))
    .action(async (controller: string | undefined, options) => (await inspect()).graph(controller, options));

  command(program, 'completion', "print a script with which your shell completes commands and resources' names", [
    'source <(mesh completion bash)    # in ~/.bashrc',
    'source <(mesh completion zsh)     # in ~/.zshrc, after compinit',
    'mesh completion fish > ~/.config/fish/completions/mesh.fish',
  ])
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(scripts)))
    .action((shell: string) => void process.stdout.write(scripts[shell]!));
}

function output(formats: string[]): Option {
  return new Option('-o, --output <format>', 'how to print it').choices(formats);
}

function positive(typed: string): number {
  if (!/^[1-9]\d*$/.test(typed)) throw new InvalidArgumentError('Write a whole number from 1 up.');
  return Number(typed);
}

/** In milliseconds. A bare number is seconds. */
function duration(typed: string): number {
  const text = /^\d+(\.\d+)?$/.test(typed) ? `${typed}s` : typed;
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(text)) throw new InvalidArgumentError('Write it as 500ms, 30s, 2m or 1h30m.');
  const total = [...text.matchAll(/([\d.]+)(ms|s|m|h)/g)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * MILLISECONDS[unit!]!,
    0,
  );
  // Timers overflow after some 24 days.
  return Math.min(total, 2 ** 31 - 1);
}
