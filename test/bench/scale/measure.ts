import { ok } from 'node:assert';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callControl } from '../../../runtime/protocol/rpc/control.ts';
import { eventually } from '../../support/eventually.ts';
import { Plane } from '../../support/plane.ts';
import { median } from '../figures.ts';
import { Fleet } from './fleet.ts';
import { assignmentFile, assignmentName, nodeFile, nodeName, PER_NODE, storeOf } from './store.ts';
import { now, processesOf, processorOf, rested, total, watchMemory } from './usage.ts';

const EDITS = 15;
const READS = 5;

/** Raises a mesh of this many nodes, and takes every figure of it. Times are milliseconds, and memory is MiB. */
export async function measure(nodes, { starter = false, note = () => undefined } = {}) {
  const plane = new Plane(storeOf(nodes, starter), { packed: false });
  const mesh = { plane, nodes, starter, fleet: await Fleet.start(), processes: {} };
  const figures = { nodes, instances: nodes * PER_NODE, starter };
  try {
    for (const [name, step] of Object.entries({ firstStart, edit, read, joinOne, reconnect, restart })) {
      // Reading memory takes time, which would show in the short steps.
      const stop = step === edit || step === read ? undefined : watchMemory(() => mesh.processes);
      figures[name] = await step(mesh).finally(stop);
      figures[name].memory = stop?.();
      note(name, figures[name]);
    }
    return figures;
  } finally {
    mesh.fleet.close();
    await plane.close();
    rmSync(plane.folder, { recursive: true, force: true });
  }
}

/** From no state, until every host has joined and has all its containers. */
async function firstStart(mesh) {
  const { plane, fleet, nodes } = mesh;
  const began = now();
  await start(mesh);
  const failedDials = await fleet.join(
    plane.state,
    Array.from({ length: nodes }, (_, node) => nodeName(node)),
  );
  const full = () => new Set(fleet.heard.filter((it) => it.containers === PER_NODE).map((it) => it.node)).size;
  const time = (await rested(mesh.processes, () => full() === nodes)) - began;
  const processor = processorOf(mesh.processes);
  const overview = await timed(plane, 'describe');
  await plane.cli('wait', '--all', '--timeout', '5m', { timeout: 0 });
  return { time, processor, overview, failedDials, ...fleet.take() };
}

/** One variable of one assignment: until the host is told the new container, and until it is told to remove the old. */
async function edit({ plane, fleet, nodes, starter, processes }) {
  const samples = [];
  for (let round = 1; round <= EDITS; round++) {
    const node = 1 + ((round * 7919) % (nodes - 1));
    const [[path, text]] = Object.entries(assignmentFile(node, round % PER_NODE, round, starter));
    writeFileSync(join(plane.folder, 'edit'), text);
    const [began, before] = [now(), total(processorOf(processes))];
    renameSync(join(plane.folder, 'edit'), join(plane.store, path));
    await rested(processes, () => fleet.heard.some(({ stopped }) => stopped > 0));
    const [declared, replaced] = ['started', 'stopped'].map((did) => fleet.heard.find((it) => it[did] > 0).at - began);
    const others = fleet.heard.splice(0).filter((it) => it.node !== nodeName(node)).length;
    samples.push({ declared, replaced, others, processor: total(processorOf(processes)) - before });
  }
  const all = (field) => samples.map((sample) => sample[field]);
  const medians = Object.fromEntries(['declared', 'replaced', 'processor'].map((it) => [it, median(all(it))]));
  return { ...medians, slowest: Math.max(...all('declared')), toOtherNodes: total(all('others')) };
}

async function read({ plane, fleet, starter, processes }) {
  const name = assignmentName(3, 3);
  const commands = {
    overview: ['describe'],
    describe: ['describe', 'assignment', name],
    describeNode: ['describe', 'node', nodeName(3)],
    get: ['get', 'assignment', name],
    wait: ['wait', `assignment/${name}`],
  };
  const figures = {};
  for (const [command, words] of Object.entries(commands)) {
    const times = [];
    while (times.length < READS) times.push(await timed(plane, ...words));
    figures[command] = median(times);
  }
  const afterEdits = [];
  for (let round = 1; round <= READS; round++) {
    plane.save(assignmentFile(3, 3, EDITS + round, starter));
    afterEdits.push(await timed(plane, 'describe'));
    await rested(processes, () => fleet.heard.some(({ stopped }) => stopped > 0));
    fleet.take();
  }
  return { ...figures, overviewAfterEdit: median(afterEdits) };
}

async function timed(plane, ...words) {
  const began = now();
  await plane.cli(...words);
  return now() - began;
}

/** From saving a new Node, until every host knows it. */
async function joinOne({ plane, fleet, nodes, processes }) {
  const began = now();
  plane.save(nodeFile(nodes));
  await callControl(plane.state, 'store', 'sync');
  await fleet.join(plane.state, [nodeName(nodes)]);
  const time = (await rested(processes, () => new Set(fleet.heard.map(({ node }) => node)).size > nodes)) - began;
  return { time, ...fleet.take() };
}

/** Every connection is cut. Once the control plane has taken that in, all dial at once. */
async function reconnect({ fleet, processes }) {
  if ((await fleet.unlinked()) > 0) throw new Error('a host lost its link during the run');
  await fleet.hangUp();
  await rested(processes);
  const began = now();
  const failedDials = await fleet.link();
  const linked = now() - began;
  return { linked, time: (await rested(processes)) - began, failedDials, ...fleet.take() };
}

/** `mesh up` on the state that it left, until every host is back and every controller has checked every record. */
async function restart(mesh) {
  await processesOf(mesh.plane);
  mesh.processes = {};
  await mesh.plane.stop();
  const began = now();
  await start(mesh);
  const failedDials = await mesh.fleet.link();
  const time = (await rested(mesh.processes)) - began;
  const processor = processorOf(mesh.processes);
  return { time, processor, overview: await timed(mesh.plane, 'describe'), failedDials, ...mesh.fleet.take() };
}

/** As `plane.start`, with the patience that a large mesh needs on a busy machine. */
async function start(mesh) {
  const { plane } = mesh;
  const up = (plane.up = plane.spawn('up', '--listen', `127.0.0.1:${plane.port}`));
  const ready = () => up.log.match(/^.*"control plane ready".*\n/m)?.[0];
  await eventually(() => ok(up.exit ?? ready(), 'mesh up is not ready'), { timeout: 600_000 });
  if (up.exit) throw new Error(`mesh up ended:\n${up.log.slice(-3000)}`);
  plane.port = Number(new URL(JSON.parse(ready()).link).port);
  mesh.processes = await processesOf(plane);
}
