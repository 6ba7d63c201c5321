import { readFile } from 'node:fs/promises';
import type { Machine } from './applier.ts';
import { type Container, listContainers } from './container/inspect.ts';
import { findRuntime, label } from './container/runtime.ts';
import { authorOf } from './services/files.ts';
import type { ServiceManager } from './services/manager.ts';

export interface Ownership {
  /** The names of running containers that this mesh did not make. */
  foreignContainers: string[];
  /** Whether a container or a service of ours opened it. */
  isOurs(listener: { pid?: number; port: number; protocol: 'tcp' | 'udp' }): Promise<boolean>;
}

export async function ownershipOf(machine: Machine, manager: ServiceManager | undefined): Promise<Ownership> {
  const runtime = await findRuntime();
  const all: Container[] = runtime ? await listContainers(runtime, []).catch(() => []) : [];
  const ours = all.filter(({ labels }) => labels[label.mesh] === machine.mesh);
  const published = ours.filter(({ stopped }) => !stopped).flatMap(({ ports }) => ports);
  return {
    foreignContainers: all.filter((one) => one.status === 'running' && !ours.includes(one)).map(({ name }) => name),
    async isOurs({ pid, port, protocol }) {
      if (published.some((one) => one.port === port && one.protocol === protocol)) return true;
      if (pid === undefined) return false;
      const read = (file: string) => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
      const groups = await read('cgroup');
      if (ours.some(({ id }) => groups.includes(id))) return true;
      // Podman's resolver listens on the gateway of each network, and lives in whichever service started it.
      if ((await read('comm')).trim() === 'aardvark-dns') return ours.length > 0;
      const service = await manager?.serviceOf(pid);
      return service !== undefined && (await authorOf(manager!.definitionOf(service))) === 'us';
    },
  };
}
