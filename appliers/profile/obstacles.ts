// What would keep a machine from working as a node, found before anything on it is changed.
import { existsSync, realpathSync } from 'node:fs';
import type { MachineFacts } from '../../resources/profile.ts';
import { atLeast, type Runtime } from '../container/runtime.ts';
import { pathOf } from '../installed.ts';
import type { Runner } from '../packages/manager.ts';
import { run } from '../program.ts';
import { namesIn, textOrNone } from './proc.ts';

export interface Obstacle {
  message: string;
  fix: string;
  /** No node can work with it. Any other obstacle matters only once a certain module is assigned. */
  fatal?: true;
}

/** The first version of each that has a `caddy`. */
const CADDY_SINCE: Record<string, number> = { debian: 12, raspbian: 12, ubuntu: 23 };

export async function obstaclesOf(
  { os, runtime }: Pick<MachineFacts, 'os' | 'runtime'>,
  root = '',
  runner: Runner = run,
): Promise<Obstacle[]> {
  const found = [
    dockerFromSnap(root),
    runtime && oldPodman(runtime),
    os.family === 'debian' ? await noCaddy(os, root, runner) : undefined,
    os.family === 'alpine' ? noCommunity(root) : undefined,
  ];
  return found.filter((obstacle) => obstacle !== undefined);
}

function dockerFromSnap(root: string): Obstacle | undefined {
  const command = root ? undefined : pathOf('docker');
  const isSnap = command !== undefined && /^\/snap\/|\/bin\/snap$/.test(realpathSync(command));
  const installed = ['/snap', '/var/lib/snapd/snap'].some((folder) => existsSync(`${root}${folder}/docker/current`));
  if (!isSnap && !installed) return undefined;
  return {
    fatal: true,
    message: "Docker here is a snap, which reads no /etc/docker and cannot mount the mesh's files into containers.",
    fix:
      'Copy what you keep out of /var/snap/docker, and run `snap remove docker`. ' +
      "The mesh then installs the distribution's Docker.",
  };
}

function oldPodman(runtime: Runtime): Obstacle | undefined {
  if (runtime.name !== 'podman' || atLeast(runtime, 4, 6)) return undefined;
  return {
    message: `Podman ${runtime.version} cannot make the mesh's networks, so it could run no app.`,
    fix: 'Install Docker, or Podman 4.6 or later.',
  };
}

async function noCaddy({ id, version }: MachineFacts['os'], root: string, runner: Runner) {
  const { code, stdout } = await runner(['apt-cache', 'policy', 'caddy']);
  if (code !== 0 || /^\s*(Installed|Candidate): [^(]/m.test(stdout)) return undefined;
  // A machine that has never fetched its index knows of no package at all.
  const hasIndex = namesIn(`${root}/var/lib/apt/lists`).some((name) => /_Packages(\.\w+)?$/.test(name));
  if (!hasIndex && !(parseInt(version ?? '') < (CADDY_SINCE[id] ?? 0))) return undefined;
  return {
    message: `This system (${[id, version].join(' ').trim()}) has no \`caddy\` package, so it could serve no route.`,
    fix:
      "Add Caddy's own apt repository (caddyserver.com/docs/install) and run `apt-get update`, " +
      'or leave this node out of the assignment that holds mesh-proxy.',
  };
}

function noCommunity(root: string): Obstacle | undefined {
  const folder = `${root}/etc/apk/repositories.d`;
  const files = [`${root}/etc/apk/repositories`, ...namesIn(folder).map((name) => `${folder}/${name}`)];
  const text = files.map(textOrNone).join('\n');
  // A line that starts with a tag counts only for packages that ask for it.
  if (text.trim() === '' || /^[ \t]*[^\s#@][^#@\n]*\bcommunity\b/m.test(text)) return undefined;
  return {
    message: "Alpine's `community` repository is off, and it has Podman, Caddy and wireguard-go.",
    fix: 'Take the # from its line in /etc/apk/repositories, or run `setup-apkrepos -c`.',
  };
}
