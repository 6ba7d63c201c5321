import { openLab } from '../lab/lab.ts';
import { startMesh } from '../lab/mesh.ts';
import { resource } from '../support/plane.ts';
import { against, atMost, type Figure, median, type Options, steps, timings } from './figures.ts';
import { cfengine, puppet } from './peers.ts';
import { setUpPeers, timeInside } from './stopwatch.ts';

/** 200 files, 5 services and 10 packages that are installed already. */
export async function files({ rounds, peers: wanted }: Options): Promise<Figure[]> {
  const lab = await openLab('bench');
  try {
    const ace = await lab.boot('ace', { packages: ['strace'] });
    const { peers, notes } = await setUpPeers(wanted, { cfengine: () => cfengine(ace), puppet: () => puppet(ace) });
    const mesh = await startMesh(lab, { on: ace, packed: false, store: { 'ace.yaml': resource('Node', 'ace') } });
    await mesh.join(ace);
    await mesh.ready();
    const samples = await timeInside(ace, { bench: 'files', address: ace.address, rounds, peers });
    return [
      ...notes,
      ...timings(samples, 'first apply'),
      ...against(samples, 'first apply', 'cfengine', 0.5),
      ...timings(samples, 'no change'),
      ...against(samples, 'no change', 'cfengine', 0.1),
      atMost('child processes in a sweep', Math.max(...samples.children!.mesh!), 5, ''),
      atMost('a file deleted until it is back', median(samples.reaction!.mesh!), 50, ' ms'),
      steps(samples, 'first apply'),
    ];
  } finally {
    await lab.close();
  }
}
