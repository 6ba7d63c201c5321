// What would keep a machine from working as a node, found before anything on it is changed.
import { existsSync, realpathSync } from 'node:fs';
import type { MachineFacts } from '../../resources/profile.ts';
import { atLeast, type Runtime } from '../container/runtime.ts';
import { loadFamily, type Obstacle } from '../family.ts';
import { pathOf } from '../installed.ts';
import type { Runner } from '../packages/manager.ts';
import { run } from '../program.ts';

export async function obstaclesOf(
  { os, runtime }: Pick<MachineFacts, 'os' | 'runtime'>,
  root = '',
  runner: Runner = run,
): Promise<Obstacle[]> {
  const family = os.family && (await loadFamily(os.family));
  const found = [
    dockerFromSnap(root),
    runtime && oldPodman(runtime),
    ...((await family?.obstacles?.(os, root, runner)) ?? []),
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
