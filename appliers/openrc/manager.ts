import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rm, rmdir } from 'node:fs/promises';
import { setTimeout as pause } from 'node:timers/promises';
import { namesIn } from '../profile/proc.ts';
import { type Ran, run } from '../program.ts';
import { SERVICE_FOLDER, watchFolders } from '../services/files.ts';
import type { ServiceManager } from '../services/manager.ts';
import { LOGS, tailOf, trimLogs } from './logs.ts';
import { renderEnvironment, renderRunner, renderScript, type ScriptPaths } from './script.ts';
import { alive, readStatus, RUNLEVELS, SCRIPTS, STATE } from './status.ts';

/** The run of each service that was running when we last looked. */
const running = new Map<string, string>();

export const openrc: ServiceManager = {
  name: 'openrc',
  booted: () => existsSync(`${STATE}/softlevel`),
  definitionOf: (name) => `${SCRIPTS}/${name}`,

  filesOf(name) {
    const { runner, environment, log } = pathsOf(name);
    return [this.definitionOf(name), runner, environment, log, `${log}.1`];
  },

  render(name, service) {
    const paths = pathsOf(name);
    return [
      { path: paths.environment, text: renderEnvironment(service), mode: 0o600, owner: service.user },
      { path: paths.runner, text: renderRunner(service, paths), mode: 0o644 },
      { path: this.definitionOf(name), text: renderScript(service, paths), mode: 0o755 },
    ];
  },

  async reread() {
    await run(['rc-update', '--update']);
  },

  async status(names) {
    const stock = names.some((name) => !existsSync(pathsOf(name).runner));
    const crashed = stock ? (await run(['rc-status', '--nocolor', '--crashed'])).stdout.split(/\s+/) : [];
    const found = new Map(names.map((name) => [name, readStatus(name, crashed)]));
    for (const [name, status] of found) {
      if (status.state === 'Running') running.set(name, status.run);
      else running.delete(name);
    }
    return found;
  },

  async act(verb, name, status) {
    if (verb === 'enable') return run(['rc-update', 'add', name, 'default']);
    if (verb === 'disable') return run(['rc-update', 'del', name, ...runlevelsOf(name)]);
    if (status.state !== 'Crashed') return rcService(name, verb);
    await endOrphan(name);
    // `start` does nothing for a crashed service, and `stop` may fail for want of a process.
    await rcService(name, 'stop');
    const zapped = await rcService(name, 'zap');
    return verb === 'stop' ? zapped : rcService(name, 'start');
  },

  async forget(name) {
    running.delete(name);
    await rmdir(LOGS).catch(() => {});
  },

  unmask: (name) => `chmod +x ${SCRIPTS}/${name}`,

  async lastLog(name) {
    return (await tailOf(logOf(name), 16_384)).toString();
  },

  logCommand: (name, { follow, tail }) => ['tail', '-n', `${tail ?? '+1'}`, ...(follow ? ['-F'] : []), logOf(name)],

  watch(changed) {
    const stop = watchFolders([`${STATE}/started`, SCRIPTS, `${RUNLEVELS}/default`], changed);
    // Nothing announces a daemon's death, but looking takes only a few small reads.
    const deaths = setInterval(() => {
      for (const [name, last] of running) {
        const status = readStatus(name);
        if (status.state !== 'Running' || status.run !== last) changed(name);
      }
    }, 1000);
    const trimming = setInterval(() => void trimLogs().catch(() => {}), 30_000);
    return () => {
      stop();
      [deaths, trimming].forEach(clearInterval);
    };
  },

  async serviceOf(pid) {
    const read = (file: string) => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
    const inGroup = /\/openrc\.([^/\n]+)$/m.exec(await read('cgroup'));
    return (inGroup ?? /(?:^|\0)RC_SVCNAME=([^\0]+)/.exec(await read('environ')))?.[1];
  },
};

/** `rc-update --all del` fails for each runlevel that the service is not in. */
function runlevelsOf(name: string): string[] {
  return namesIn(RUNLEVELS).filter((level) => namesIn(`${RUNLEVELS}/${level}`).includes(name));
}

function pathsOf(name: string): ScriptPaths {
  const base = `${SERVICE_FOLDER}/${name}`;
  return { runner: `${base}.sh`, environment: `${base}.env`, log: `${LOGS}/${name}.log` };
}

/** A stock service logs where it likes, which is mostly one of these. */
function logOf(name: string): string {
  const paths = [pathsOf(name).log, `/var/log/${name}.log`, `/var/log/${name}/${name}.log`];
  return paths.find((path) => existsSync(path)) ?? paths[0]!;
}

/** A daemon outlives a supervisor that was killed, and OpenRC would start a second beside it. */
async function endOrphan(name: string): Promise<void> {
  const pid = Number(await readFile(`${STATE}/options/${name}/child_pid`, 'utf8').catch(() => ''));
  const isOrphan = async () =>
    pid > 1 && pid !== process.pid && (await openrc.serviceOf(pid)) === name && alive(`${pid}`);
  for (const signal of ['TERM', 'KILL']) {
    if (await isOrphan()) await run(['sh', '-c', `kill -${signal} ${pid}`]);
    for (let waited = 0; waited < 30_000 && (await isOrphan()); waited += 50) await pause(50);
  }
}

/** Through a file, because a daemon that inherited our pipe would keep it open for good. */
async function rcService(name: string, verb: string): Promise<Ran> {
  const output = `/run/mesh-rc-${randomBytes(6).toString('hex')}`;
  try {
    const argv = ['sh', '-c', 'exec "$@" >"$0" 2>&1', output, 'rc-service', '--nocolor', name, verb];
    const ran = await run(argv, { timeout: 180_000, outlive: true });
    return { ...ran, stderr: (await tailOf(output, 4096)).toString().replace(/^ \* /gm, '') };
  } finally {
    await rm(output, { force: true });
  }
}
