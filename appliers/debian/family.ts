import { readdirSync } from 'node:fs';
import type { Family } from '../family.ts';
import { type PackageManager, strict, toTheEnd } from '../packages/manager.ts';
import { resultOf, Setback } from '../setback.ts';
import { dockerPackages, withCompanions } from './companions.ts';
import { obstacles } from './obstacles.ts';
import { disableServices, withoutStarts } from './stock-services.ts';

export const family: Family = {
  packages: () => apt,
  releasePackages: dockerPackages,
  trustStore: {
    anchors: '/usr/local/share/ca-certificates',
    update: 'update-ca-certificates',
    bundle: '/etc/ssl/certs/ca-certificates.crt',
  },
  obstacles,
};

const must = strict({
  Locked: /Could not get lock|Unable to acquire the dpkg|lock was locked by another process/,
  NotFound: /Unable to locate package|has no installation candidate/,
  DownloadFailed: /Failed to fetch|Unable to fetch some/,
});

const UNATTENDED = { DEBIAN_FRONTEND: 'noninteractive', APT_LISTCHANGES_FRONTEND: 'none', NEEDRESTART_SUSPEND: '1' };
const KEEP_CONFIG = ['--force-confdef', '--force-confold'];
const APT = [
  ...['apt-get', '--quiet', '--yes', '--no-install-recommends'],
  // Otherwise a name with a dot in it that matches no package is tried as a regular expression.
  '--option=APT::Cmd::Pattern-Only=true',
  '--option=APT::Get::AutomaticRemove=false',
  '--option=DPkg::Lock::Timeout=2',
  ...KEEP_CONFIG.map((option) => `--option=Dpkg::Options::=${option}`),
];

const apt: PackageManager = {
  // A trailing hyphen would tell apt to remove it.
  names: /^[a-z0-9][a-z0-9+.-]{0,200}[a-z0-9+]$/,
  upgrade: 'apt-get update && apt-get upgrade',

  async installed(names) {
    const versions = new Map<string, string>();
    const providers = new Map<string, string>();
    for (const { status, name, version, provides } of await packages()) {
      if (!/^(installed|triggers-)/.test(status)) continue;
      versions.set(name, version);
      for (const other of provides) if (names.includes(other)) providers.set(other, name);
    }
    for (const name of names) if (versions.has(name)) providers.delete(name);
    return { versions, providers };
  },

  async recover() {
    const journal = readdirSync('/var/lib/dpkg/updates').some((entry) => /^\d+$/.test(entry));
    if (!journal && !(await packages()).some(({ status }) => /^(unpacked|half-configured)$/.test(status))) return;
    await withoutStarts((env) =>
      must(...toTheEnd(['dpkg', ...KEEP_CONFIG, '--configure', '-a'], { ...UNATTENDED, ...env })),
    )
      // One package that cannot be configured does not keep the others from being installed.
      .catch((error: unknown) => {
        if (resultOf(error).reason === 'Locked') throw error;
      });
  },

  async refresh() {
    await must([...APT, '--option=APT::Update::Error-Mode=any', 'update']);
  },

  async plan(names, { versions }) {
    const { Inst, Remv, Conf } = await simulate(['install', '--', ...(await withCompanions(names))]);
    // `name+` is also apt's way to say "install name".
    const mistaken = names.find((name) => name.endsWith('+') && ![...Inst, ...Conf].includes(name));
    if (mistaken)
      throw new Setback({ state: 'failed', reason: 'NotFound', message: `there is no package ${mistaken}` });
    return {
      adds: Inst.filter((name) => !versions.has(name)),
      disturbs: [...Inst.filter((name) => versions.has(name)), ...Remv],
    };
  },

  async install(names) {
    const argv = [...APT, '--no-remove', 'install', '--', ...(await withCompanions(names))];
    await withoutStarts((env) => must(...toTheEnd(argv, { ...UNATTENDED, ...env })));
  },

  disableServices,

  // Never `purge`: that is when packages delete their data.
  async remove({ names, brought }) {
    const there = (await packages()).filter(({ status }) => !/^(not-installed|config-files)$/.test(status));
    const going = names.filter((name) => there.some((one) => one.name === name));
    // As dependencies they stay while something needs them, and apt works out which that is.
    if (going.length > 0) await must(['apt-mark', 'auto', '--', ...going]);
    const unneeded = (await simulate(['--option=APT::Get::AutomaticRemove=true', 'autoremove'])).Remv;
    let spare = [...new Set([...unneeded.filter((name) => brought.includes(name)), ...going])];
    const harmless = async (set: string[]) => (await simulate(['remove', '--', ...set])).only(spare);
    if (spare.length > 0 && !(await harmless(spare))) {
      const alone = [];
      for (const name of spare) if (await harmless([name])) alone.push(name);
      spare = alone;
      if (spare.length > 0 && !(await harmless(spare))) return;
    }
    if (spare.length > 0) await must(...toTheEnd([...APT, 'remove', '--', ...spare], UNATTENDED));
  },
};

async function packages() {
  const format = '${db:Status-Status}\\t${Package}\\t${Version}\\t${Provides}\\n';
  const lines = (await must(['dpkg-query', '--show', `--showformat=${format}`])).split('\n');
  return lines.map((line) => {
    const [status = '', name = '', version = '', provides = ''] = line.split('\t');
    return { status, name, version, provides: provides.split(', ').map((one) => one.split(' ')[0] ?? '') };
  });
}

async function simulate(args: string[]) {
  const output = await must([...APT, '--simulate', ...args]);
  const named = (step: string) =>
    [...output.matchAll(new RegExp(`^${step} ([^\\s:]+)`, 'gm'))].map(([, name]) => name!);
  const [Inst, Remv, Conf] = [named('Inst'), named('Remv'), named('Conf')];
  const only = (allowed: string[]) => Inst.length === 0 && Remv.every((name) => allowed.includes(name));
  return { Inst, Remv, Conf, only };
}
