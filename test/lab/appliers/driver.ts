// Runs inside a lab machine: the real appliers under the least that can stand in for the queues. A request a line.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { run } from '../../../appliers/program.ts';
import * as system from '../../../appliers/system.ts';
import { shapeDigest } from '../../../resources/shapes/id.ts';

const stateFolder = '/var/lib/driver';
const path = `${stateFolder}/memory.json`;
mkdirSync(stateFolder, { recursive: true });
const memories = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
const machine = { root: '', mesh: 'lab', node: 'here', stateFolder, reserved: () => ['10.208.0.0/13'], log() {} };
const entries = new Map();
let appliers;

function itemOf(shape) {
  return {
    shape: { ...shape, digest: shapeDigest(shape) },
    memory: memories[shape.id],
    async remember(memory) {
      memories[shape.id] = memory;
      writeFileSync(path, JSON.stringify(memories));
    },
    changing: async () => void (entries.has(shape.id) && entries.get(shape.id).changes++),
    progress() {},
  };
}

async function visit(id) {
  const entry = entries.get(id);
  if (!entry) return;
  entry.due = true;
  if (entry.busy) return;
  entry.busy = true;
  while (entry.due) {
    entry.due = false;
    clearTimeout(entry.timer);
    const { shape, dropped, signal } = entry;
    const applier = appliers[shape.type];
    entry.signal = undefined;
    const item = itemOf(shape);
    const result = signal
      ? await applier.signal(item, signal)
      : (await applier[dropped ? 'remove' : 'ensure']([item]))[0];
    if (shape === entry.shape && dropped === entry.dropped && !entry.signal) entry.result = result;
    entry.history.push([Date.now(), result.state, result.reason]);
    if (result.state === 'removed') await item.remember(undefined);
    const wait = result.checkIn ?? (['failed', 'unknown'].includes(result.state) ? 2000 : undefined);
    if (wait !== undefined) entry.timer = setTimeout(() => visit(id), wait);
  }
  entry.busy = false;
}

function change(id, changes) {
  entries.set(id, Object.assign(entries.get(id) ?? {}, changes, { result: undefined, changes: 0, history: [] }));
  void visit(id);
}

async function invoke({ argv, env, close }, input) {
  return run(argv, { env, input }).finally(close);
}

const calls = {
  declare: (...shapes) => shapes.forEach((shape) => change(shape.id, { shape, dropped: false })),
  drop: (...ids) => ids.forEach((id) => change(id, { dropped: true })),
  signal: (id, signal) => change(id, { signal }),
  report: (id) => ({ ...entries.get(id).result, changes: entries.get(id).changes, history: entries.get(id).history }),
  /** One call of an applier, with no retry. */
  once: (method, shapes) => appliers[shapes[0].type][method](shapes.map(itemOf)),
  exec: async (target, command, env, input) => invoke(await system.execInRole(machine, target, command, env), input),
  temporary: async (spec, command, env, input) =>
    invoke(await system.temporaryContainer(machine, spec, command, env), input),
  containerLogs: async (role) => run(await system.containerLogs(machine, role, { tail: 5 })),
  serviceLogs: async (name) => run(system.serviceLogs(await system.detectSystem(), name, { tail: 5 })),
  detect: async () => ({ ...(await system.detectSystem()), runtime: await system.detectRuntime() }),
  inspect: system.inspectContainer,
  async ownership(listeners) {
    const { foreignContainers, isOurs } = await system.ownership(machine);
    return { foreignContainers, ours: await Promise.all(listeners.map(isOurs)) };
  },
};

void system.detectSystem().then((found) => {
  appliers = system.systemAppliers(machine, found);
  for (const applier of Object.values(appliers)) {
    applier.watch?.((id) => (id ? [id] : [...entries.keys()]).forEach(visit));
  }
  createInterface({ input: process.stdin })
    .on('close', () => process.exit())
    .on('line', async (line) => {
      const { number, name, args } = JSON.parse(line);
      try {
        console.log(JSON.stringify({ number, value: await calls[name](...args) }));
      } catch (error) {
        console.log(JSON.stringify({ number, error: error.message }));
      }
    });
});
