import { execa } from 'execa';

export interface RunOptions {
  input?: string | Uint8Array;
  /** Added to a clean environment. */
  env?: Record<string, string>;
  cwd?: string;
  /** Milliseconds. Default: a minute. 0 is none, for a package manager. */
  timeout?: number;
  /** It is not ended when the host exits. */
  outlive?: boolean;
}

export interface Ran {
  /** -1 where it could not be started, or was ended. */
  code: number;
  stdout: string;
  stderr: string;
  missing: boolean;
  timedOut: boolean;
}

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Nothing else is inherited: with systemd's INVOCATION_ID, for one, Podman's containers would die with the host. */
export function cleanEnvironment(): Record<string, string> {
  const { PATH, HOME = '/root' } = process.env;
  return { PATH: PATH ? `${PATH}:${SYSTEM_PATH}` : SYSTEM_PATH, HOME, LC_ALL: 'C.UTF-8' };
}

/** Runs a program to its end, with no shell. It never throws, and so never puts argv in an error. */
export async function run([program = '', ...args]: string[], options: RunOptions = {}): Promise<Ran> {
  const result = await execa(program, args, {
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    env: { ...cleanEnvironment(), ...options.env },
    extendEnv: false,
    cwd: options.cwd,
    timeout: options.timeout ?? 60_000,
    cleanup: !options.outlive,
    reject: false,
  });
  const missing = result.code === 'ENOENT';
  return {
    code: result.exitCode ?? -1,
    stdout: result.stdout ?? '',
    stderr: missing ? `${program} is not installed` : (result.stderr ?? ''),
    missing,
    timedOut: result.timedOut,
  };
}

export function lastLines(text: string, count = 10): string[] {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  return lines.slice(-count).map((line) => line.slice(0, 400));
}
