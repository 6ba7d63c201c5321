import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { type Layers, nodeLayer, type System } from './bases.ts';
import { project } from './cache.ts';

export interface Disk extends System {
  /** With `false`, the machine has neither `node` nor `mesh`. */
  node?: boolean;
}

const releases = {
  fedora: 'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.6"\n',
  arch: 'NAME="Arch Linux"\nPRETTY_NAME="Arch Linux"\nID=arch\nBUILD_ID=rolling\n',
  alpine: 'NAME="Alpine Linux"\nPRETTY_NAME="Alpine Linux v3.22"\nID=alpine\nVERSION_ID=3.22.0\n',
};

// Debian's own script is for System V, and mounts cgroup hierarchies that belong to the computer outside.
const dockerService = `#!/sbin/openrc-run
supervisor=supervise-daemon
command=/usr/sbin/dockerd
output_log=/var/log/docker.log
error_log=/var/log/docker.log
extra_started_commands=reload
start_post() { ewaitfile 60 /run/docker.sock; }
reload() { supervise-daemon docker --signal HUP; }
`;

let built: Promise<unknown> | undefined;

/** Mounts a new machine's disk at `folder`/root. */
export async function makeDisk(folder: string, name: string, layers: Layers, disk: Disk): Promise<void> {
  const upper = join(folder, 'upper');
  const { runtime = 'none', node = true } = disk;
  // A machine without a runtime may yet be given either.
  const stores = { docker: ['docker'], podman: ['containers'], none: ['docker', 'containers'] }[runtime];
  for (const path of ['upper', 'work', 'root', ...stores.map((store) => `stores/${store}`)]) {
    mkdirSync(join(folder, path), { recursive: true });
  }
  for (const [path, text] of Object.entries(settings(name, disk))) {
    mkdirSync(dirname(join(upper, path)), { recursive: true });
    writeFileSync(join(upper, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  if (disk.resolved) {
    rmSync(join(upper, 'etc/resolv.conf'));
    symlinkSync('../run/systemd/resolve/stub-resolv.conf', join(upper, 'etc/resolv.conf'));
  }
  if (node) await copyProduct(upper);
  const lower = node ? [await nodeLayer(), ...layers] : layers;
  const options = `lowerdir=${lower.join(':')},upperdir=${upper},workdir=${folder}/work`;
  await execa('mount', ['-t', 'overlay', '-o', options, 'overlay', join(folder, 'root')]);
}

/** Builds once a process, so that no test meets a stale bundle. A copy, so that no later build changes a machine. */
async function copyProduct(upper: string) {
  await (built ??= execa(process.execPath, ['esbuild.config.mjs'], { cwd: project }));
  for (const path of ['dist', 'resources/modules', 'package.json'].filter((path) => existsSync(join(project, path)))) {
    cpSync(join(project, path), join(upper, 'usr/local/lib/node_modules/meshwright', path), {
      recursive: true,
      filter: (from) => !from.endsWith('dist/packages'),
    });
  }
  mkdirSync(join(upper, 'usr/local/bin'));
  symlinkSync('../lib/node_modules/meshwright/dist/cli.cjs', join(upper, 'usr/local/bin/mesh'));
}

function settings(name: string, { base, os, runtime, resolved }: Disk): Record<string, string> {
  return {
    'etc/hostname': `${name}\n`,
    'etc/hosts': `127.0.0.1 localhost\n::1 localhost ip6-localhost\n127.0.1.1 ${name}\n`,
    // The switch, where nothing listens: a look-up fails at once, and Docker has no cause to try public resolvers.
    'etc/resolv.conf': 'nameserver 198.18.0.1\n',
    'etc/apt/sources.list': '',
    ...(os && { 'usr/lib/os-release': releases[os] }),
    ...(resolved && { 'etc/systemd/resolved.conf.d/lab.conf': '[Resolve]\nDNS=198.18.0.1\nFallbackDNS=\n' }),
    ...(base === 'openrc' && runtime === 'docker' && { 'etc/init.d/docker': dockerService }),
    // A machine has no pids controller where the computer keeps it on cgroup v1.
    ...(runtime !== 'docker' && { 'etc/containers/containers.conf.d/lab.conf': '[containers]\npids_limit = 0\n' }),
  };
}
