import { spawnSync } from 'node:child_process';
import { cliPath } from '../support/plane.ts';
import { against, type Figure, type Options, record, type Samples, timings } from './figures.ts';

export async function commandLine({ rounds }: Options): Promise<Figure[]> {
  const samples: Samples = {};
  for (let round = 0; round < 3 * rounds; round++) {
    for (const [tool, args] of Object.entries({ mesh: [cliPath, '--help'], 'empty node': ['-e', ''] })) {
      const began = performance.now();
      const { status, stderr } = spawnSync(process.execPath, args, { env: {} });
      if (status !== 0) throw new Error(`${tool} failed: ${stderr}`);
      record(samples, '--help', tool, performance.now() - began);
    }
  }
  return [...timings(samples, '--help'), ...against(samples, '--help', 'empty node', 4)];
}
