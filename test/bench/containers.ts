import { openLab } from '../lab/lab.ts';
import { startMesh } from '../lab/mesh.ts';
import { resource } from '../support/plane.ts';
import { against, atMost, type Figure, median, type Options, steps, timings } from './figures.ts';
import { compose, nomad, swarm } from './peers.ts';
import { setUpPeers, timeInside } from './stopwatch.ts';
import { webModule } from './web.ts';

/** All tools share one machine and its Docker, and take turns. The control plane runs there too, unpacked. */
export async function containers({ rounds, peers: wanted }: Options): Promise<Figure[]> {
  const lab = await openLab('bench');
  try {
    const ace = await lab.boot('ace', { runtime: 'docker' });
    await ace.loadImage('busybox');
    const { peers, notes } = await setUpPeers(wanted, {
      docker: async () => (await ace.run('docker --version')).stdout,
      compose: () => compose(ace),
      swarm: () => swarm(ace),
      nomad: () => nomad(ace),
    });
    const store = { 'ace.yaml': resource('Node', 'ace'), 'web/module.yaml': resource('Module', 'web', webModule()) };
    const mesh = await startMesh(lab, { on: ace, packed: false, store });
    await mesh.join(ace);
    await mesh.ready();
    const samples = await timeInside(ace, { bench: 'containers', address: ace.address, rounds, peers });
    const reaction = 'destroy event until';
    return [
      ...notes,
      ...timings(samples, 'one new'),
      ...against(samples, 'one new', 'docker run', 1.5),
      ...against(samples, 'one new', 'compose', 1),
      ...against(samples, 'one new', 'nomad', 1),
      ...['twenty new', 'one changed'].flatMap((work) => [
        ...timings(samples, work),
        ...against(samples, work, 'compose', 1),
      ]),
      ...timings(samples, 'repair'),
      ...against(samples, 'repair', 'docker run', 1.25),
      ...timings(samples, reaction),
      atMost(`${reaction} the repair reaches Docker`, median(samples[reaction]!.asked!), 50, ' ms'),
      ...['one new', 'one changed', 'twenty new'].map((work) => steps(samples, work)),
    ];
  } finally {
    await lab.close();
  }
}
