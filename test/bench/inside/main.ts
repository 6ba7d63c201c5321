// The stopwatch, bundled and run on a lab machine. It prints its samples as JSON.
import { timeContainers } from './containers.ts';
import { timeFiles } from './files.ts';

export interface Job {
  bench: 'containers' | 'files';
  address: string;
  rounds: number;
  peers: string[];
}

const job: Job = JSON.parse(process.argv[2]!);
void (job.bench === 'containers' ? timeContainers : timeFiles)(job).then((samples) => {
  process.stdout.write(JSON.stringify(samples), () => process.exit());
});
