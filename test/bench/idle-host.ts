import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { callHost } from '../../runtime/host/client.ts';
import { cgroupOf } from '../lab/computer.ts';
import { openLab } from '../lab/lab.ts';
import { startMesh } from '../lab/mesh.ts';
import { resource } from '../support/plane.ts';
import type { Figure, Options } from './figures.ts';
import { usageFigures, watchEmptyNode, watchIdle } from './usage.ts';
import { webAssignment, webModule } from './web.ts';

const hosts = [
  { name: 'plain', work: '20 containers', module: webModule() },
  { name: 'checked', work: '20 with HTTP checks', module: webModule({ health: { http: '/', port: 80 } }) },
];

/** Hosts as `mesh join` installs them, each after it has started its containers itself. */
export async function idleHost({ idle }: Options): Promise<Figure[]> {
  const lab = await openLab('bench');
  try {
    const mesh = await startMesh(lab);
    const start = async ({ name, module }) => {
      const machine = await lab.boot(name, { runtime: 'docker' });
      await machine.loadImage('busybox');
      await machine.run('cd /usr/local/bin && cp node own && mv own node');
      const webs = [...Array(20).keys()].map((at) => ({ name: `${name}-${at}`, port: 8000 + at, greeting: 'idle' }));
      await mesh.save({
        [`${name}.yaml`]: resource('Node', name) + webs.map((web) => webAssignment(web, name, name)).join(''),
        [`${name}/module.yaml`]: resource('Module', name, module),
      });
      await mesh.join(machine);
      const service = join(cgroupOf(lab.name), name, 'system/system.slice/mesh-host.service/cgroup.procs');
      return { root: machine.root, service };
    };
    const started = await Promise.all(hosts.map(start));
    await mesh.ready();
    // The first sweep finds out whose the new ports are, which belongs to starting them.
    for (const { root } of started) await callHost('sweep', {}, undefined, root);
    const pids = started.map(({ service }) => parseInt(readFileSync(service, 'utf8')));
    const [empty, ...used] = await Promise.all([watchEmptyNode(idle), ...pids.map((pid) => watchIdle(pid, idle))]);
    await mesh.ready();
    return hosts.flatMap(({ work }, index) => usageFigures(work, used[index]!, empty!, 2, 0.2));
  } finally {
    await lab.close();
  }
}
