// `npm run bench [-- NAME...]`: measures, and prints each figure beside its target. docs/performance.md has the method.
import { cpus, loadavg, release, totalmem } from 'node:os';
import { Argument, InvalidArgumentError, Option, program } from 'commander';
import { messageOf } from '../../resources/failure.ts';
import { obstacle } from '../lab/computer.ts';
import { commandLine } from './command-line.ts';
import { containers } from './containers.ts';
import { edits } from './edits.ts';
import { type Figure, type Options, table } from './figures.ts';
import { files } from './files.ts';
import { idleHost } from './idle-host.ts';
import { idlePlane } from './idle-plane.ts';
import { scale, scaleStarter } from './scale/scale.ts';

const PEERS = ['docker', 'compose', 'swarm', 'nomad', 'cfengine', 'puppet'];

const benches: Record<string, { measure(options: Options): Promise<Figure[]>; inLab?: true }> = {
  cli: { measure: commandLine },
  containers: { measure: containers, inLab: true },
  edits: { measure: edits },
  files: { measure: files, inLab: true },
  'idle-host': { measure: idleHost, inLab: true },
  'idle-plane': { measure: idlePlane },
  scale: { measure: scale },
  'scale-starter': { measure: scaleStarter },
};

program
  .name('npm run bench --')
  .addArgument(new Argument('[name...]', 'default: all').choices(Object.keys(benches)))
  .option('--rounds <count>', 'of short work; long work gets a third as many', count, 9)
  .option('--idle <seconds>', 'how long idle processes are watched', count, 60)
  .addOption(new Option('--peers <name...>', 'only these').choices([...PEERS, 'none']).default(PEERS))
  .action(main);

await program.parseAsync();
process.exit();

async function main(names: string[], options: Options) {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`${cpus().length} × ${cpus()[0]?.model}, ${memory}, Linux ${release()}, Node ${process.version}`);
  for (const name of names.length > 0 ? names : Object.keys(benches)) {
    const { measure, inLab } = benches[name]!;
    console.log(`\n${name} (load ${loadavg()[0]!.toFixed(1)} before it)`);
    try {
      console.log(inLab && obstacle() ? `skipped: ${obstacle()}` : table(await measure(options)).trimEnd());
    } catch (error) {
      console.error(`${name} could not be measured: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}
