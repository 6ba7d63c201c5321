import { existsSync } from 'node:fs';
import { chmod, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Family } from '../family.ts';
import { type PackageManager, strict, toTheEnd } from '../packages/manager.ts';
import { isOpen } from '../packages/open-files.ts';
import { run } from '../program.ts';
import { complaint, Setback } from '../setback.ts';

export const family: Family = {
  packages: () => pacman,
  trustStore: {
    anchors: '/etc/ca-certificates/trust-source/anchors',
    update: 'update-ca-trust',
    bundle: '/etc/ssl/certs/ca-certificates.crt',
  },
};

const must = strict({
  Locked: /unable to lock database/,
  NotFound: /target not found|database file for .* does not exist|could not find database/,
  DownloadFailed: /failed retrieving file|failed to retrieve some files/,
});

/** Arch's packages neither start nor enable their services. */
const pacman: PackageManager = {
  names: /^[a-z0-9_][a-z0-9@._+-]{0,200}$/,
  upgrade: 'pacman -Syu',

  async installed(names) {
    const listed = await query(['--query']);
    const versions = new Map(listed.map((line) => line.split(' ') as [string, string]));
    const others = names.filter((name) => !versions.has(name));
    const unmet = others.length > 0 ? await query(['--deptest', '--', ...others]) : [];
    const providers = new Map<string, string>();
    for (const name of others.filter((one) => !unmet.includes(one))) {
      // Asked for a name that another package provides, it prints that package.
      const [provider] = await query(['--query', '--quiet', '--', name]);
      if (provider) providers.set(name, provider);
    }
    return { versions, providers };
  },

  async recover(interrupted) {
    const lock = join(await databaseFolder(), 'db.lck');
    if (!existsSync(lock)) return;
    if (interrupted && !(await isOpen(lock))) return rm(lock, { force: true });
    const fix = `If no pacman is running on the node, remove ${lock}.`;
    throw new Setback({ state: 'applying', reason: 'Locked', message: `${lock} exists`, fix });
  },

  // Arch supports no partial upgrade, so a new index is looked at on the side and taken only if nothing is behind it.
  async refresh() {
    const aside = await mkdtemp(join(tmpdir(), 'mesh-pacman-'));
    try {
      await chmod(aside, 0o755);
      await symlink(join(await databaseFolder(), 'local'), join(aside, 'local'));
      await must(['pacman', '--sync', '--refresh', `--dbpath=${aside}`, '--logfile=/dev/null']);
      const behind = await query(['--query', '--upgrades', '--quiet', `--dbpath=${aside}`]);
      if (behind.length > 0) {
        const message = `a newer one would leave ${behind.slice(0, 5).join(', ')} behind, as a partial upgrade`;
        throw new Setback({ state: 'failed', reason: 'OutOfDate', message, fix: 'Run `pacman -Syu` on the node.' });
      }
    } finally {
      await rm(aside, { recursive: true, force: true });
    }
    await must(['pacman', '--sync', '--refresh', '--refresh']);
  },

  async plan(names, { versions }) {
    const output = await must(['pacman', '--sync', '--needed', '--noconfirm', '--print-format=%n %P', '--', ...names]);
    const rows = output
      .split('\n')
      .filter((line) => /^[^\s:]+ /.test(`${line} `))
      .map((line) => line.split(/\s+/));
    const targets = rows.map(([name]) => name!);
    // A group's name would bring all its members.
    const group = names.find((name) => !rows.some((row) => row.some((word) => word.split('=')[0] === name)));
    if (group) throw new Setback({ state: 'failed', reason: 'NotFound', message: `${group} is not a single package` });
    return {
      adds: targets.filter((name) => !versions.has(name)),
      disturbs: targets.filter((name) => versions.has(name)),
    };
  },

  // With --noconfirm, the answer to "remove the package in conflict?" is no.
  async install(names) {
    await must(...toTheEnd(['pacman', '--sync', '--needed', '--noconfirm', '--noprogressbar', '--', ...names]));
  },

  // `--recursive` would also take dependencies that were there before us.
  async remove({ names, brought }) {
    const { versions } = await this.installed([]);
    const going = names.filter((name) => versions.has(name));
    if (going.length > 0) await must(['pacman', '--database', '--asdeps', '--', ...going]);
    for (;;) {
      const unneeded = await query(['--query', '--deps', '--unrequired', '--unrequired', '--quiet']);
      const spare = unneeded.filter((name) => brought.includes(name));
      if (spare.length === 0) return;
      await must(...toTheEnd(['pacman', '--remove', '--noconfirm', '--noprogressbar', '--', ...spare]));
    }
  },
};

/** A query that matches nothing exits with 1, and says nothing but warnings. */
async function query(args: string[]): Promise<string[]> {
  const ran = await run(['pacman', ...args]);
  if (ran.code >= 0 && !/^error:/m.test(ran.stderr)) return ran.stdout.split('\n').filter(Boolean);
  throw new Setback({ state: 'failed', reason: 'CommandFailed', message: complaint(ran) });
}

async function databaseFolder(): Promise<string> {
  return (await run(['pacman-conf', 'DBPath'])).stdout.trim() || '/var/lib/pacman';
}
