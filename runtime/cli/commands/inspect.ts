import { type Command, InvalidArgumentError, Option } from 'commander';
import { command } from '../command.ts';

const inspect = (): Promise<typeof import('../../describe/main.ts')> => import('../../describe/main.ts');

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
    'mesh describe backend forge.hub    # any record of a controller',
  ]).action(async (kind: string | undefined, names: string[], options) => (await inspect()).describe(kind ? [kind, ...names] : [], options));

  command(program, 'wait [resource...]', 'wait until every edit saved so far has been read back from the machines', [
    'mesh wait --all',
    'mesh wait assignment/forge node/hub --timeout 5m',
    'mesh wait assignment/old --for deleted',
  ])
    .option('--all', 'everything in the store')
    .addOption(new Option('--for <state>', 'what to wait for').choices(['ready', 'deleted']).default('ready'))
    .addOption(new Option('--timeout <time>', 'how long to wait; 0 looks once').argParser(duration).default(30_000, '30s'))
    .option('--skip-disconnected', 'leave out what waits for a node that is not connected')
    .option('-q, --quiet', 'show no progress')
    .action(async (words: string[], options) => (await inspect()).wait(words, options));

  command(program, 'render <node>', "print a node's declaration, without its secrets", ['mesh render hub', 'mesh render hub -o json'])
    .addOption(output(['yaml', 'json']))
    .action(async (node: string, options) => (await inspect()).render(node, options));
}

function output(formats: string[]): Option {
  return new Option('-o, --output <format>', 'how to print it').choices(formats);
}

/** In milliseconds. A bare number is seconds. */
function duration(typed: string): number {
  const text = /^\d+(\.\d+)?$/.test(typed) ? `${typed}s` : typed;
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(text)) throw new InvalidArgumentError('Write it as 500ms, 30s, 2m or 1h30m.');
  const total = [...text.matchAll(/([\d.]+)(ms|s|m|h)/g)].reduce((sum, [, amount, unit]) => sum + Number(amount) * MILLISECONDS[unit!]!, 0);
  // Timers overflow after some 24 days.
  return Math.min(total, 2 ** 31 - 1);
}
