import { existsSync } from 'node:fs';
import type { MachineFacts } from '../../resources/profile.ts';
import { pathOf } from '../installed.ts';
import { type Ran, run } from '../program.ts';
import { complaint, Setback } from '../setback.ts';
import { missingBuildx } from './buildx.ts';
import { unenforcedLimits } from './cgroups.ts';

export type Runtime = NonNullable<MachineFacts['runtime']>;

export const label = {
  mesh: 'mesh.mesh',
  shape: 'mesh.shape',
  role: 'mesh.role',
  fingerprint: 'mesh.fingerprint',
  addresses: 'mesh.addresses',
  claims: 'mesh.claims',
  volumes: 'mesh.volumes',
  networkOf: 'mesh.network-of',
  temporary: 'mesh.temporary',
} as const;

/** The runtime that is installed, whether or not it answers. */
export async function findRuntime(): Promise<Runtime | undefined> {
  const runtime = await installedRuntime();
  const unenforced = unenforcedLimits();
  return runtime && { ...runtime, ...(unenforced.length > 0 && { unenforced }) };
}

async function installedRuntime(): Promise<Runtime | undefined> {
  const [docker, podman] = await Promise.all([
    // Podman's `docker` shim, be it a script or a link, never prints a build.
    versionOf('docker', /^Docker version (\d[\w.]*).*, build/m),
    versionOf('podman', /^podman version (\d[\w.]*)/m),
  ]);
  if (!docker || !podman) return docker ?? podman;
  if (!pathOf('dockerd') && !existsSync('/var/run/docker.sock')) return podman;
  // Installing Docker later must not start a second copy of everything that Podman runs for us.
  const ours = await run(['podman', 'ps', '--all', '--quiet', `--filter=label=${label.mesh}`]);
  return ours.stdout.trim() ? podman : docker;
}

/** As `findRuntime`, with what only the daemon knows. */
export async function detectRuntime(buildxPackage?: string): Promise<Runtime | undefined> {
  const runtime = await findRuntime();
  if (runtime?.name !== 'docker') return runtime;
  const info = await run(
    ['docker', 'info', '--format={{.ServerVersion}} {{.Swarm.LocalNodeState}} {{.LiveRestoreEnabled}}'],
    {
      timeout: 10_000,
    },
  );
  const [, version, state, live] = /^(\d[\w.]*)\S* (\w+) (\w+)$/.exec(info.stdout.trim()) ?? [];
  const swarm = state ? state !== 'inactive' : existsSync('/var/lib/docker/swarm/state.json');
  // Until 23, the command has BuildKit in it.
  const buildx = atLeast(runtime, 23, 0) && missingBuildx(buildxPackage);
  return {
    ...runtime,
    version: version ?? runtime.version,
    ...(swarm && { swarm }),
    ...(live === 'true' && { liveRestore: true }),
    ...(buildx && { missingBuildx: buildx }),
  };
}

export function atLeast({ version }: Runtime, major: number, minor: number): boolean {
  const [has = 0, hasMinor = 0] = version.split('.').map((part) => parseInt(part));
  return has > major || (has === major && hasMinor >= minor);
}

/** Where the Docker command finds its daemon. */
export async function dockerEndpoint(): Promise<string> {
  const ran = await run(['docker', 'context', 'inspect', '--format={{.Endpoints.docker.Host}}']);
  return (ran.code === 0 && ran.stdout.trim()) || 'unix:///var/run/docker.sock';
}

export function unreachable({ name }: Runtime, ran: Ran): Setback {
  return new Setback({
    state: 'unknown',
    reason: 'RuntimeUnreachable',
    message: `${name} does not answer: ${complaint(ran)}`,
    fix: `Get \`${name} ps\` to work on this node${name === 'docker' ? ', most likely by starting its service' : ''}.`,
  });
}

export function noRuntime(): Setback {
  return new Setback({
    state: 'unknown',
    reason: 'NoRuntime',
    message: 'neither Docker nor Podman is installed',
    fix: 'Assign the `runtime` module to this node, or install one of them.',
  });
}

async function versionOf(name: Runtime['name'], pattern: RegExp): Promise<Runtime | undefined> {
  if (!pathOf(name)) return undefined;
  const version = pattern.exec((await run([name, '--version'])).stdout)?.[1];
  return version ? { name, version } : undefined;
}
