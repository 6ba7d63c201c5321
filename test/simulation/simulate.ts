import assert from 'node:assert/strict';
import { readyOf } from '../../resources/sdk/conditions.ts';
import { canonical } from '../../resources/digest.ts';
import { authorities } from '../../resources/records/authority.ts';
import { declarations } from '../../resources/records/declaration.ts';
import { loadStages } from '../../runtime/plane/reconcile/controllers.ts';
import { DryRun } from '../../runtime/plane/reconcile/dry-run.ts';
import { memoryState } from '../../runtime/plane/state/memory.ts';
import { Admission } from '../../runtime/plane/store/admission.ts';
import { dice as diceFor } from './dice.ts';
import { edit, firstModel, mend, NODES, unitsOf } from './story.ts';
import { parseUnit } from './units.ts';
import { sealer, START, World } from './world.ts';

const EDITS = 5;
let stages, root;

/** Plays one seed, and throws at the first thing that does not hold. `trace` is told each thing that happens. */
export async function simulate(seed, trace = undefined) {
  const dice = diceFor(seed);
  const world = new World(dice, await (stages ??= loadStages()), trace, await (root ??= makeRoot()));
  const model = firstModel(dice);
  let saved = {};
  const save = async (touched) => {
    trace?.('edit', touched, JSON.stringify(model));
    world.watchman.allow(NODES, touched);
    world.watchman.edited(world.state, saved, model.assignments);
    saved = structuredClone(model.assignments);
    await world.save(unitsOf(model));
  };
  await save([...Object.keys(model.assignments), 'db']);
  if (dice.chance(0.6)) {
    await world.rest();
    world.watchman.rested();
  }

  world.stormy = true;
  for (let count = 0; count < EDITS; count++) {
    await save(edit(model, dice));
    for (let steps = dice.below(120); steps > 0 && (await world.step()); steps--);
    if (dice.chance(0.2)) await world.confirm();
  }
  await save(mend(model));
  do await world.rest();
  while (await world.confirm());

  const unready = world.workers
    .flatMap(({ stage }) => world.state.list(stage.writes))
    .filter(({ conditions }) => readyOf(conditions)?.status === 'False');
  assert(
    unready.length === 0,
    unready
      .map(({ type, key, conditions }) => `${type}/${key}: ${readyOf(conditions).message}`)
      .reverse()
      .join('\n'),
  );
  const fresh = await freshRun(unitsOf(model), world, await root);
  for (const { machine } of world.links) {
    const has = essence([...machine.things.values()]);
    const should = essence(fresh.get(declarations, machine.node).value.declaration.shapes);
    const odd = [
      ...has.filter((it) => !should.includes(it)),
      ...should.filter((it) => !has.includes(it)).map((it) => `no ${it}`),
    ];
    assert(
      odd.length === 0 && has.length === should.length,
      `unlike a fresh run, ${machine.node} has ${odd.join(' and ') || 'one twice'}`,
    );
  }

  // Nothing is edited any more, so whatever goes wrong now, no container may start again unless it was removed by hand.
  world.watchman.rested();
  await world.storm(4);
  await world.rest();
}

/** Making a root certificate would take a tenth of each seed's time, so all share one. */
async function makeRoot() {
  const state = await freshRun({}, { mesh: 'simulation', tools: {} }, []);
  return [{ type: authorities, key: 'mesh', document: state.get(authorities, 'mesh') }];
}

async function freshRun(units, { mesh, tools }, standing) {
  const state = memoryState();
  await state.put(authorities.journal, standing);
  await new Admission(state, { sealer }).commit(
    '/store',
    new Map(Object.entries(units).map(([path, files]) => [path, parseUnit(path, files)])),
  );
  await (await DryRun.open(state, sealer, { mesh, listen: tools.listen, now: START })).settle();
  return state;
}

/** Shapes without what two runs draw by chance (secrets, keys, addresses, and the digests of those), or keep for good. */
function essence(shapes) {
  const masked = ({ digest: _digest, needs: _needs, ...shape }) =>
    canonical(shape)
      .replace(/\{"(plain|sealed|blob)":"(\\.|[^"\\])*"\}/g, '"…"')
      .replace(/\b10\.2\d\d\.\d+\.\d+/g, '…')
      .replace(/-----BEGIN.*-----END/g, '…')
      .replace(/(?<![a-z0-9])[0-9a-f]{6,}\b/g, '…');
  // A proxy's config holds certificates and containers' addresses. Its routes were found ready above.
  const comparable = (shape) =>
    shape.path?.startsWith('/etc/mesh/proxy') || shape.type === 'action' ? { id: shape.id } : shape;
  return shapes
    .filter(({ keep }) => !keep)
    .map(comparable)
    .map(masked)
    .sort();
}
