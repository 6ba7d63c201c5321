import { existsSync, readlinkSync } from 'node:fs';
import { type Outcome, spawnGroup } from '../../appliers/portable/spawn.ts';
import { textOrNone } from '../../appliers/profile/proc.ts';
import { run } from '../../appliers/program.ts';
import { Failure } from '../../resources/failure.ts';
import type { Call } from '../protocol/rpc/call.ts';

export interface Size {
  columns?: number;
  rows?: number;
}

/** Runs a command on a terminal that `script` makes, and resizes that for each notice of a new size. */
export async function inTerminal(
  argv: string[],
  env: Record<string, string>,
  size: Size,
  call: Call,
): Promise<Outcome> {
  if (!['/usr/bin/script', '/bin/script'].some((path) => existsSync(path))) {
    throw new Failure(
      'A terminal needs the program `script` on the node.',
      'Install util-linux there (util-linux-misc on Alpine), or do without a terminal.',
    );
  }
  const line = `stty ${sttyWords(size).join(' ')}; exec ${argv.map(quote).join(' ')}`;
  let script: number | undefined;
  const resize = (notice: Size): void => {
    const terminal = script === undefined ? undefined : terminalOf(script);
    if (terminal) void run(['stty', '-F', terminal, ...sttyWords(notice ?? {})]);
  };
  call.notices.on('notice', resize);
  const options = { ...call, env: { ...env, SHELL: '/bin/sh' }, started: (pid: number) => void (script = pid) };
  return spawnGroup(['script', '--quiet', '--return', '--flush', '--command', line, '/dev/null'], options);
}

function terminalOf(script: number): string | undefined {
  const [child] = textOrNone(`/proc/${script}/task/${script}/children`).split(' ');
  try {
    return /^\/dev\/pts\/\d+$/.exec(readlinkSync(`/proc/${child}/fd/0`))?.[0];
  } catch {
    return undefined;
  }
}

function sttyWords({ columns, rows }: Size): string[] {
  const count = (value: unknown, usual: number): string =>
    String(Number.isInteger(value) && Number(value) > 0 ? value : usual);
  return ['cols', count(columns, 80), 'rows', count(rows, 24)];
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
