import { existsSync } from 'node:fs';
import { type Ran, run, type RunOptions } from '../program.ts';
import { complaint, Setback } from '../setback.ts';

export type Runner = (argv: string[], options?: RunOptions) => Promise<Ran>;

export interface Installed {
  /** Of every package that is installed. */
  versions: Map<string, string>;
  /** For names that were asked about and are no package of their own. */
  providers: Map<string, string>;
}

export interface Plan {
  adds: string[];
  /** Installed packages that would be upgraded, replaced or removed. */
  disturbs: string[];
}

export interface Removal {
  /** The names that we asked for. */
  requested: string[];
  /** The packages that we got for them. */
  names: string[];
  /** Those, and all that came with them. */
  brought: string[];
  /** What other shapes still want. */
  declared: string[];
}

/** Its methods throw a `Setback`. The reasons `Locked`, `NotFound` and `DownloadFailed` are acted on. */
export interface PackageManager {
  /** Anything else could be read as an option, a pattern or a constraint. */
  names: RegExp;
  /** What an operator runs to bring the machine up to date. */
  upgrade: string;
  installed(names: string[]): Promise<Installed>;
  /**
   * Finishes what a run that was cut short left undone. `interrupted` says that one of ours was, and `unfinished` what
   * it was adding that is still wanted.
   */
  recover?(interrupted: boolean, unfinished: string[]): Promise<void>;
  refresh(): Promise<void>;
  /** Changes nothing. */
  plan(names: string[], installed: Installed): Promise<Plan>;
  /** Starts no service. */
  install(names: string[]): Promise<void>;
  /** Keeps the services of packages that have just come from starting at boot. */
  disableServices?(packages: string[]): Promise<void>;
  /** Removes only what nothing else needs. */
  remove(removal: Removal): Promise<void>;
}

/** For a run that changes the machine: it has no deadline, and a restart of the host's service does not end it. */
export function toTheEnd(argv: string[], env?: Record<string, string>): [string[], RunOptions] {
  const scope = existsSync('/run/systemd/system') && process.env.INVOCATION_ID !== undefined;
  return [
    scope ? ['systemd-run', '--scope', '--quiet', '--collect', ...argv] : argv,
    { env, timeout: 0, outlive: true },
  ];
}

/** Makes a runner that gives stdout, and throws with the first reason whose pattern is in the output. */
export function strict(
  reasons: Record<string, RegExp>,
  runner: Runner = run,
): (argv: string[], options?: RunOptions) => Promise<string> {
  return async (argv, options) => {
    const ran = await runner(argv, { timeout: 600_000, ...options });
    if (ran.code === 0) return ran.stdout;
    const output = `${ran.stderr}\n${ran.stdout}`;
    const [reason = 'CommandFailed'] = Object.entries(reasons).find(([, pattern]) => pattern.test(output)) ?? [];
    const logs = `${ran.stdout}\n${ran.stderr}`.split('\n').filter((line) => line.trim());
    const message = complaint(ran, 3).replace(/\s+/g, ' ');
    throw new Setback({ state: 'failed', reason, message, facts: { logs: logs.slice(-10) } });
  };
}
