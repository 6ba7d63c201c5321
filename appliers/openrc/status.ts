import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import type { ServiceStatus } from '../services/manager.ts';

/** OpenRC keeps all its state in files, so reading it costs no process. */
export const STATE = '/run/openrc';
export const SCRIPTS = '/etc/init.d';
export const RUNLEVELS = '/etc/runlevels';

/** `crashed` is what `rc-status --crashed` listed, which also covers daemons that have no pid file. */
export function readStatus(name: string, crashed: string[] = []): ServiceStatus {
  const script = statSync(`${SCRIPTS}/${name}`, { throwIfNoEntry: false });
  const marked = (state: string) => lstatSync(`${STATE}/${state}/${name}`, { throwIfNoEntry: false });
  const started = marked('started');
  const child = read(`${STATE}/options/${name}/child_pid`);
  const common = {
    enabled: ['sysinit', 'boot', 'default'].some((level) => exists(`${RUNLEVELS}/${level}/${name}`)),
    run: `${started?.mtimeMs}/${child}`,
    restarts: Number(read(`${STATE}/options/${name}/start_count`)) || 0,
    canReload: /^extra_(started_)?commands=.*\breload\b/m.test(read(`${SCRIPTS}/${name}`)),
  };
  const is = (state: ServiceStatus['state'], detail: string): ServiceStatus => ({ ...common, state, detail });
  // OpenRC has no masks, but it passes over a script that may not be run.
  if (script && !(script.mode & 0o111)) return is('Masked', 'not executable');
  if (!script) return is('NotInstalled', `no script in ${SCRIPTS}`);
  for (const state of ['starting', 'stopping']) if (marked(state)) return is('Changing', state);
  if (marked('inactive')) return is('Changing', 'inactive, waiting for another service');
  if (!started) return marked('failed') ? is('Crashed', 'failed') : is('Stopped', 'stopped');
  if (crashed.includes(name) || pidFiles(name).some((path) => !alive(read(path)))) {
    return is('Crashed', 'its process is gone');
  }
  if (child && !alive(child)) return { ...is('Crashed', 'its process is gone'), respawn: 'steady' };
  return is('Running', 'started');
}

function pidFiles(name: string): string[] {
  const folder = `${STATE}/daemons/${name}`;
  const records = exists(folder) ? readdirSync(folder).map((entry) => read(`${folder}/${entry}`)) : [];
  const supervisor = exists(`${STATE}/options/${name}/child_pid`) && read(`${STATE}/options/${name}/pidfile`);
  return [...records.map((record) => /^pidfile=(.+)$/m.exec(record)?.[1]), supervisor].filter(
    (path) => !!path,
  ) as string[];
}

export function alive(pid: string): boolean {
  return /^\d+ \(.*\) [^Z]/s.test(read(`/proc/${parseInt(pid)}/stat`));
}

function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function read(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}
