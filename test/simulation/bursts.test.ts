// Random bursts of edits, saved file by file into a store that is followed as the store process does it.
import assert from 'node:assert/strict';
import { followedMesh } from '../support/followed-mesh.ts';
import { resource } from '../support/memory-mesh.ts';
import { moduleOf } from '../support/modules.ts';
import { dice as diceFor } from './dice.ts';

const SEEDS = Number(process.env.MESH_BURST_SEEDS ?? 6);
const BURSTS = 5;
const NODES = ['ace', 'bee'];
const container = (more) => ({ env: { VALUE: '' }, containers: { app: { image: 'busybox', ...more } } });
const fixed = {
  ...Object.fromEntries(NODES.map((name) => [`${name}.yaml`, resource('Node', name, {}, { role: name })])),
  ...moduleOf('site', container()),
  ...moduleOf('notes', container({ data: { pages: { path: '/data' } } })),
  '.git/HEAD': '',
};

/** An app keeps its `soul` through every rename, and tells it to its container. */
function fileOf({ soul, name, id, module, role, value }) {
  const spec = { module, id, env: { VALUE: `${soul} ${value}` } };
  const place = module === 'site' ? { nodes: { matchLabels: { role } } } : { node: role };
  return { [`apps/${name}.yaml`]: resource('Assignment', name, { ...spec, ...place }) };
}

const deletion = ({ name }) => ({ [`apps/${name}.yaml`]: null });

/** Changes one app, and gives the saves that do the same, in order. */
function change(apps, soul, kind, dice) {
  const was = apps.get(soul);
  if (kind === 'delete') return (apps.delete(soul), [deletion(was)]);
  const now = { ...was, value: dice.below(100) };
  if (kind === 'move' || (kind === 'rename' && dice.chance(0.2))) now.role = NODES.find((it) => it !== was.role);
  if (kind === 'mistype' && was.module === 'site') now.role = 'none';
  if (kind === 'rename')
    Object.assign(now, { name: `${was.name}x`, id: dice.chance(0.3) ? (was.id ?? was.name) : undefined });
  apps.set(soul, now);
  const saves = kind === 'rename' ? [fileOf(now), deletion(was)] : [fileOf(now)];
  return dice.chance(0.5) ? saves : saves.reverse();
}

/** By soul, where its containers are in a declaration, with their data. */
const placesIn = ({ node, shapes }) =>
  shapes.flatMap(({ type, env, mounts }) =>
    type === 'container' ? [[env.VALUE.split(' ')[0], `${node} ${mounts?.[0].source ?? ''}`]] : [],
  );

/** Git may take as long as it likes between two files. A person or a script leaves less than a second. */
async function play(mesh, saves, byGit, dice) {
  if (byGit) await mesh.write({ '.git/index.lock': '' }, 0);
  for (const save of saves) await mesh.write(save, dice.pick(byGit ? [0, 70, 3000] : [0, 1, 70, 400, 900]));
  if (byGit) await mesh.write({ '.git/index.lock': null, '.git/index': `${dice.below(1e9)}` }, 0);
  await mesh.idle(12_000);
}

async function playSeed(seed) {
  const dice = diceFor(seed);
  const souls = Array.from({ length: 5 + dice.below(3) }, (_, index) => `a${index}`);
  const first = (soul) => ({
    soul,
    name: soul,
    module: dice.pick(['site', 'notes']),
    role: dice.pick(NODES),
    value: 0,
  });
  const original = new Map(souls.map((soul) => [soul, first(soul)]));
  const filesOf = (apps) => Object.assign({}, ...[...apps.values()].map(fileOf));
  const mesh = await followedMesh({ ...fixed, ...filesOf(original) });
  const running = () => new Map(NODES.flatMap((node) => placesIn(mesh.declaration(node))));
  const home = running();
  try {
    for (let count = 0; count < BURSTS; count++) {
      await mesh.pass(11 * 60_000);
      mesh.history.length = 0;
      const apps = new Map(original);
      const kinds = dice.pick([
        ['delete', 'mistype'],
        ['save', 'rename', 'move', 'delete'],
        ['rename', 'delete'],
      ]);
      const touched = souls.filter(() => dice.chance(0.75));
      const saves = touched.flatMap((soul) => change(apps, soul, dice.pick(kinds), dice));
      await play(mesh, saves, dice.chance(0.3), dice);

      const gone = souls.filter((soul) => !apps.has(soul) || apps.get(soul).role === 'none');
      const many = gone.length > 2 && gone.length > souls.length / 2;
      const said = `in burst ${count} of seed ${seed}: ${JSON.stringify(saves.map((it) => Object.entries(it).map(([path, text]) => (text ? path : `-${path}`))).flat())}`;
      for (const soul of many ? gone : []) assert(running().has(soul), `${soul} was removed, and not held, ${said}`);
      for (const [soul, { module }] of apps)
        assert(module === 'site' || running().has(soul), `${soul} no longer runs, ${said}`);

      const undone = [...apps.values()].filter(({ soul, name }) => name !== soul).map(deletion);
      await play(mesh, [...undone, ...[...original.values()].map(fileOf)], true, dice);
      for (const [soul, place] of mesh.history.flatMap(placesIn))
        assert(original.get(soul).module === 'site' || place === home.get(soul), `${soul} ran on ${place}, ${said}`);
      // Going back may be held in its turn, as a removal of all that the burst has added.
      await mesh.confirm();
      assert.deepEqual(running(), home, `undoing did not bring all back, ${said}`);
    }
  } finally {
    await mesh.stop();
  }
}

describe('random bursts of saves, renames, deletes and checkouts', () => {
  for (let seed = 1; seed <= SEEDS; seed++)
    it(`start nothing on other data, and remove nothing that is to be held, in seed ${seed}`, () => playSeed(seed));
});
