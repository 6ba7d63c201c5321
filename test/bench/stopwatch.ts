// Timing happens inside the machine, so that no figure includes the way in.
import { join } from 'node:path';
import { build } from 'esbuild';
import { messageOf } from '../../resources/failure.ts';
import type { Machine } from '../lab/lab.ts';
import { folders } from '../lab/mesh.ts';
import type { Figure, Samples } from './figures.ts';
import type { Job } from './inside/main.ts';

export async function timeInside(machine: Machine, job: Job): Promise<Samples> {
  const entryPoints = [join(import.meta.dirname, 'inside/main.ts')];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'node', write: false });
  await machine.write('/opt/stopwatch.cjs', outputFiles[0]!.contents);
  const { stdout } = await machine.run(['node', '/opt/stopwatch.cjs', JSON.stringify(job)], { env: folders });
  return JSON.parse(stdout);
}

/** Sets up the wanted peers. Each way gives its version, and a peer that cannot be had is skipped by name. */
export async function setUpPeers(wanted: string[], ways: Record<string, () => Promise<string>>) {
  const peers: string[] = [];
  const notes: Figure[] = [];
  for (const [name, setUp] of Object.entries(ways).filter(([name]) => wanted.includes(name))) {
    try {
      notes.push({ work: name, measured: (await setUp()).split('\n')[0]!.slice(0, 40) });
      peers.push(name);
    } catch (error) {
      notes.push({ work: name, measured: 'skipped' });
      console.error(`${name} is skipped: ${messageOf(error)}`);
    }
  }
  return { peers, notes };
}
