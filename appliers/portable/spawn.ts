import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { namesIn, textOrNone } from '../profile/proc.ts';
import { cleanEnvironment } from '../program.ts';
import type { Ids } from './accounts.ts';

export interface Streams {
  stdin?: NodeJS.ReadableStream;
  stdout?: NodeJS.WritableStream;
  stderr?: NodeJS.WritableStream;
  signal?: AbortSignal;
}

export interface SpawnOptions extends Streams, Ids {
  env?: Record<string, string>;
  input?: string;
  cwd?: string;
  /** Milliseconds. Default: none. */
  timeout?: number;
  started?(pid: number): void;
}

export interface Outcome {
  /** As a shell gives it: 127 for a program that is missing, and 128 more than a signal's number. 124 is a timeout. */
  exitCode: number;
  timedOut: boolean;
  /** The end of stdout. */
  output: string;
  /** The end of stdout and stderr, as they came. */
  printed: string;
}

const KEPT = 16_384;
const GRACE = 3000;
const DRAIN = 500;

/** Runs a command in a process group of its own, all of which is ended on a timeout or an abort. It never throws. */
export async function spawnGroup([program = '', ...args]: string[], options: SpawnOptions = {}): Promise<Outcome> {
  const { uid, gid, cwd, signal, timeout } = options;
  const env = { ...cleanEnvironment(), ...options.env };
  const child = execa(program, args, {
    env,
    extendEnv: false,
    uid,
    gid,
    cwd,
    detached: true,
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid === undefined) {
    const { code } = await child;
    const cause = code === 'ENOENT' ? 'or its interpreter is not installed' : `cannot be started: ${code}`;
    const printed = `${program} ${cause}\n`;
    options.stderr?.write(printed);
    return { exitCode: code === 'ENOENT' ? 127 : 126, timedOut: false, output: '', printed };
  }
  options.started?.(pid);
  const outcome = { exitCode: 0, timedOut: false, output: '', printed: '' };
  const decoders = [new TextDecoder(), new TextDecoder()] as const;
  child.stdout.on('data', (bytes: Buffer) => {
    const text = decoders[0].decode(bytes, { stream: true });
    outcome.output = tail(outcome.output + text);
    outcome.printed = tail(outcome.printed + text);
  });
  child.stderr.on(
    'data',
    (bytes: Buffer) => (outcome.printed = tail(outcome.printed + decoders[1].decode(bytes, { stream: true }))),
  );
  if (options.stdout) child.stdout.pipe(options.stdout, { end: false });
  if (options.stderr) child.stderr.pipe(options.stderr, { end: false });
  child.stdin.on('error', () => undefined);
  if (options.input === undefined && options.stdin) options.stdin.pipe(child.stdin);
  else child.stdin.end(options.input);

  let ending: Promise<void> | undefined;
  const end = (): void => void (ending ??= endGroup(pid));
  const timer = timeout
    ? setTimeout(() => ((outcome.timedOut = true), end()), Math.min(timeout, 2 ** 31 - 1))
    : undefined;
  signal?.addEventListener('abort', end);
  if (signal?.aborted) end();
  outcome.exitCode = await new Promise((resolve) =>
    child.once('exit', (code, by) => resolve(code ?? 128 + constants.signals[by!])),
  );
  clearTimeout(timer);
  signal?.removeEventListener('abort', end);
  await ending;
  // A daemon that it left behind may hold the pipes open for ever. A slow reader is waited for.
  const drained = child.then(() => true);
  const isHeldBack = (): boolean => child.stdout.isPaused() || child.stderr.isPaused();
  while (!(await Promise.race([drained, pause(DRAIN, false, { ref: false })])) && isHeldBack() && !signal?.aborted);
  child.stdout.unpipe().resume();
  child.stderr.unpipe().resume();
  return outcome.timedOut ? { ...outcome, exitCode: 124 } : outcome;
}

/** Asks a process group to end, and then makes it. */
export async function endGroup(pid: number): Promise<void> {
  const send = (signal: NodeJS.Signals | 0): boolean => {
    try {
      return process.kill(-pid, signal);
    } catch {
      return false;
    }
  };
  send('SIGTERM');
  for (let waited = 0; waited < GRACE && send(0); waited += 25) await pause(25);
  send('SIGKILL');
}

/** Kills the processes that have this variable. A runtime's `exec` leaves its command running when it is ended. */
export function endMarked(name: string, value: string): void {
  for (const pid of namesIn('/proc').filter((entry) => /^\d+$/.test(entry))) {
    if (!textOrNone(`/proc/${pid}/environ`).split('\0').includes(`${name}=${value}`)) continue;
    try {
      process.kill(Number(pid), 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  }
}

/** Tells a process from every other that has had its id, on this boot or another. Undefined once it has gone. */
export function birthOf(pid: number): string | undefined {
  try {
    const started = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ')[19];
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${started}`;
  } catch {
    return undefined;
  }
}

/** A program that one of our shapes wrote lies below the root. Any other is the machine's. */
export function commandBelow(root: string, [program = '', ...args]: string[]): string[] {
  return [root !== '' && program.startsWith('/') && existsSync(root + program) ? root + program : program, ...args];
}

/** A line that would be cut goes whole, since part of a secret is not recognised as one. */
function tail(text: string): string {
  return text.length <= KEPT ? text : text.slice(-KEPT).replace(/^.*\n(?=.)/, '');
}
