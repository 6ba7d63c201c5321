// `npm run lab`: three machines that keep running, to try the product on.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { execa } from 'execa';
import { project } from './cache.ts';
import { cgroupOf, clearing, labs, obstacle, power } from './computer.ts';
import { type Lab, openLab } from './lab.ts';
import { folders, startMesh } from './mesh.ts';
import { argvOf } from './place.ts';

const name = process.env.MESH_LAB ?? 'play';
const machines = join(labs, name, 'machines');
const usage = `npm run lab                        boots three machines
npm run lab -- in NAME [COMMAND…]  opens a shell on one, or runs a command there
npm run lab -- down                removes them, and the store with them`;

const [verb = 'up', ...words] = process.argv.slice(2);
try {
  const action = new Map([
    ['up', up],
    ['in', enter],
    ['down', down],
  ]).get(verb);
  const trouble = action ? obstacle() : `There is no "${verb}".\n${usage}`;
  if (trouble) throw new Error(trouble);
  await action!();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 2;
}

async function up() {
  if (existsSync(join(labs, name))) throw new Error(`The lab is there already.\n\n${usage}`);
  console.error('Booting hub, ace and bee. The first time, their disks take a minute or two to build.');
  const lab = await openLab(name, { keep: true });
  try {
    await raise(lab);
  } catch (cause) {
    throw new Error(`${(cause as Error).message}\n\nThe machines are left as they are:\n${usage}`, { cause });
  }
}

async function raise(lab: Lab) {
  // In this order they get the addresses that the store gives as their endpoints.
  const nodes = await Promise.all([
    lab.boot('hub', { runtime: 'docker' }),
    lab.boot('ace', { runtime: 'docker' }),
    lab.boot('bee', { runtime: 'podman' }),
  ]);
  await Promise.all(nodes.map((node) => node.loadImage('busybox')));
  const mesh = await startMesh(lab, { store: filesIn(join(project, 'fixtures/lab')), on: nodes[0] });
  for (const node of nodes) await mesh.join(node);
  await mesh.ready();
  console.log(`${(await mesh.cli('describe')).stdout}

The control plane runs on hub. Its store is this folder, and what you save there takes effect:
  ${mesh.store}

Start with GREETING in web.yaml, then look:
  npm run lab -- in hub mesh wait --all
  npm run lab -- in hub curl -s ${nodes[1].address}:8080

${usage}`);
}

async function enter() {
  const [machine = '', ...command] = words;
  if (!existsSync(machines)) throw new Error('The lab is down. Boot it with `npm run lab`.');
  const known = readdirSync(machines);
  if (!known.includes(machine)) throw new Error(`Name one of the lab's machines: ${known.join(', ')}.`);
  const folder = join(machines, machine);
  const hasStore = existsSync(join(folder, 'root', folders.MESH_STORE));
  const env = { TERM: process.env.TERM ?? 'dumb', ...(hasStore && folders) };
  const argv = argvOf(command.length > 0 ? command : ['bash', '--login'], env);
  const entering = [power, 'enter', folder, join(cgroupOf(name), machine), ...argv];
  process.exitCode = (await execa('bash', entering, { stdio: 'inherit', reject: false })).exitCode ?? 1;
}

async function down() {
  const found = existsSync(join(labs, name));
  if (found) await execa(...clearing(name));
  console.error(found ? 'The lab is down.' : 'The lab was down already.');
}

function filesIn(folder: string): Record<string, string> {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}
