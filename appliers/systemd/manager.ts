import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { run } from '../program.ts';
import { SERVICE_FOLDER, watchFolders } from '../services/files.ts';
import type { ServiceManager, ServiceStatus } from '../services/manager.ts';
import { complaint, Setback } from '../setback.ts';
import { renderEnvironment, renderUnit, unitName } from './unit.ts';

const UNITS = '/etc/systemd/system';
/** For the journal's sake, systemd keeps a link here for each unit while it is up. */
const INVOCATIONS = '/run/systemd/units';
const PROPERTIES =
  'LoadState,ActiveState,SubState,UnitFileState,Result,ExecMainCode,ExecMainStatus,' +
  'InvocationID,NRestarts,CanReload,NeedDaemonReload';

const definitionOf = (name: string): string => `${UNITS}/${unitName(name)}`;
const environmentOf = (name: string) => `${SERVICE_FOLDER}/${name}.env`;

export const systemd: ServiceManager = {
  name: 'systemd',
  booted: () => existsSync('/run/systemd/system'),
  definitionOf,
  filesOf: (name) => [definitionOf(name), environmentOf(name)],
  render: (name, service) => [
    { path: environmentOf(name), text: renderEnvironment(service), mode: 0o600 },
    { path: definitionOf(name), text: renderUnit(service, environmentOf(name)), mode: 0o644 },
  ],

  async reread() {
    await ask(['daemon-reload']);
  },

  async status(names) {
    const blocks = (await ask(['show', `--property=${PROPERTIES}`, '--', ...names.map(unitName)])).split('\n\n');
    return new Map(names.map((name, index) => [name, statusOf(blocks[index] ?? '')]));
  },

  async act(verb, name, status) {
    const unit = unitName(name);
    // The applier has definitions read again, once for many.
    const options = verb === 'enable' || verb === 'disable' ? ['--no-reload'] : [];
    const attempt = () => run(['systemctl', verb, ...options, '--', unit], { timeout: 180_000 });
    if (status.state === 'Crashed' && verb === 'restart') await this.forget(name);
    const ran = await attempt();
    if (ran.code === 0 || !/start of the service was attempted too often/.test(ran.stderr)) return ran;
    await this.forget(name);
    return attempt();
  },

  async forget(name) {
    await run(['systemctl', 'reset-failed', '--', unitName(name)]);
  },

  unmask: (name) => `systemctl unmask ${name}`,

  async lastLog(name) {
    await run(['journalctl', '--sync'], { timeout: 5000 });
    const read = async (match: string) =>
      (await run(['journalctl', '--quiet', '--boot', '--output=cat', '--lines=10', match], { timeout: 10_000 })).stdout;
    // What systemd says about a crash loop would crowd out what the program said.
    return (await read(`_SYSTEMD_UNIT=${unitName(name)}`)) || read(`--unit=${unitName(name)}`);
  },

  logCommand: (name, { follow, tail }) => [
    ...['journalctl', '--quiet', '--no-pager', '--output=cat', `--unit=${unitName(name)}`, `--lines=${tail ?? 'all'}`],
    ...(follow ? ['--follow'] : []),
  ],

  watch: (changed) =>
    watchFolders([INVOCATIONS, UNITS, `${UNITS}/multi-user.target.wants`], (entry) => {
      const unit = entry.replace(/^invocation:/, '');
      changed(unit);
      changed(unit.replace(/\.service$/, ''));
    }),

  async serviceOf(pid) {
    const groups = await readFile(`/proc/${pid}/cgroup`, 'utf8').catch(() => '');
    return /\/([^/\n]+)\.service$/m.exec(groups)?.[1];
  },
};

/** From what `systemctl show` prints. `is-active` would call a unit that does not exist inactive. */
export function statusOf(block: string): ServiceStatus {
  const unit = Object.fromEntries(block.split('\n').map((line) => line.split(/=(.*)/))) as Record<string, string>;
  const { LoadState: load = 'not-found', ActiveState: active, SubState: sub = '', UnitFileState: file = '' } = unit;
  const respawning = sub.includes('auto-restart');
  const common = {
    enabled: load === 'loaded' && ['enabled', 'static', 'alias', 'indirect', 'generated'].includes(file),
    run: unit.InvocationID ?? '',
    restarts: Number(unit.NRestarts ?? 0),
    canReload: unit.CanReload === 'yes',
    outdated: unit.NeedDaemonReload === 'yes',
    detail: `${active} (${sub})`,
  };
  if (load === 'masked') return { ...common, state: 'Masked' };
  if (active === 'active' || active === 'reloading') return { ...common, state: 'Running' };
  if (load !== 'loaded') return { ...common, state: 'NotInstalled', detail: `its unit is ${load}` };
  if (active === 'failed' || respawning) {
    const ending = unit.ExecMainCode === '1' ? 'exit status' : 'signal';
    const exited = ['exit-code', 'signal', 'core-dump', 'success'].includes(unit.Result ?? '');
    const detail = exited ? `${ending} ${unit.ExecMainStatus}` : (unit.Result ?? '');
    return { ...common, state: 'Crashed', detail, ...(respawning && { respawn: 'slowing' }) };
  }
  return { ...common, state: active === 'inactive' ? 'Stopped' : 'Changing' };
}

async function ask(args: string[]): Promise<string> {
  const ran = await run(['systemctl', ...args]);
  if (ran.code === 0) return ran.stdout;
  const message = `systemd does not answer: ${complaint(ran)}`;
  throw new Setback({ state: 'unknown', reason: 'ManagerUnreachable', message });
}
