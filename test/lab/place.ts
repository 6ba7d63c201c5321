import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Cable } from './network.ts';

/** An argument list, or a line for `sh`. */
export type Command = string | string[];

export interface RunOptions {
  input?: string | Uint8Array;
  /** With `false`, a failure is a result like any other. */
  reject?: boolean;
  env?: Record<string, string>;
  /** Milliseconds after which the command is killed. */
  timeout?: number;
}

export interface Result {
  stdout: string;
  stderr: string;
  exitCode: number;
  failed: boolean;
}

export interface Running {
  /** All that it has written so far, to either stream. */
  log(): string;
  /** Its exit code, or null after a signal. */
  exited: Promise<number | null>;
  /** Signals the process alone, not its children. */
  kill(signal?: NodeJS.Signals): void;
  /** Signals its process group and waits for its end, with SIGKILL after ten seconds. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Anything with an address in the lab, where commands can run. */
export abstract class Place {
  readonly address: string;
  readonly address6: string;
  private spawned = 0;

  constructor(
    readonly name: string,
    protected readonly folder: string,
    protected readonly cable: Cable,
  ) {
    this.address = cable.address;
    this.address6 = cable.address6;
  }

  async run(command: Command, { input, reject = true, env, timeout }: RunOptions = {}): Promise<Result> {
    const limit = timeout ? ['timeout', '--signal=KILL', String(timeout / 1000)] : [];
    const [program, ...args] = this.enter([...limit, ...argvOf(command, env)]);
    const result = await execa(program!, args, { reject: false, ...(input ? { input } : { stdin: 'ignore' }) });
    const { stdout, stderr, failed, exitCode = 137 } = result;
    if (!failed || !reject) return { stdout, stderr, exitCode, failed };
    const message = `${this.name}: \`${[command].flat().join(' ')}\` exited with ${exitCode}\n${stderr}\n${stdout}`;
    throw Object.assign(new Error(message.trim()), { stdout, stderr, exitCode });
  }

  /** Starts a process that runs until it is stopped, the power is cut or the lab closes. */
  spawn(command: Command, { env }: Pick<RunOptions, 'env'> = {}): Running {
    const path = join(this.folder, `process-${++this.spawned}.log`);
    const log = openSync(path, 'a');
    const [program, ...args] = this.enter(['setsid', ...argvOf(command, env)]);
    // Not execa, whose promise would keep `npm run lab` from ending while its machines go on.
    const child = spawn(program!, args, { stdio: ['ignore', log, log], detached: true });
    closeSync(log);
    child.unref();
    const exited = new Promise<number | null>((resolve) => child.once('exit', resolve));
    const send = (signal: NodeJS.Signals, sign: 1 | -1) => {
      if (child.exitCode !== null || child.signalCode !== null) return;
      try {
        process.kill(sign * this.commandOf(child.pid!), signal);
      } catch {
        child.kill(signal);
      }
    };
    return {
      exited,
      log: () => readFileSync(path, 'utf8'),
      kill: (signal = 'SIGTERM') => send(signal, 1),
      async stop(signal = 'SIGTERM') {
        send(signal, -1);
        const patience = setTimeout(() => send('SIGKILL', -1), 10_000);
        await exited;
        clearTimeout(patience);
      },
    };
  }

  /** Takes its cable out. */
  cut(): Promise<void> {
    return this.cable.set('down');
  }

  mend(): Promise<void> {
    return this.cable.set('up');
  }

  /** The command line, on this computer, that runs `argv` in this place as the child of the process started. */
  abstract enter(argv: string[]): string[];

  private commandOf(parent: number): number {
    const pid = parseInt(readFileSync(`/proc/${parent}/task/${parent}/children`, 'utf8'));
    if (!pid) throw new Error('not started yet');
    return pid;
  }
}

export function argvOf(command: Command, env: Record<string, string> = {}): string[] {
  const variables = { HOME: '/root', PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin', ...env };
  const argv = typeof command === 'string' ? ['sh', '-c', command] : command;
  return ['env', '-i', ...Object.entries(variables).map(([name, value]) => `${name}=${value}`), ...argv];
}
