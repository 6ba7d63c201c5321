// What the control plane's processes use, as the kernel counts it.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { callControl } from '../../../runtime/protocol/rpc/control.ts';

const STEP = 50;
/** Spans of `STEP` without work that count as rest. */
const RESTING = 6;
const PATIENCE = 600_000;

/** Milliseconds on a clock that all processes share. */
export function now() {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** By name, the process ids of a running control plane. A process that was restarted makes the run worthless. */
export async function processesOf(plane) {
  const children = await callControl(plane.state, 'supervisor', 'ps');
  const restarted = children.find(({ restarts }) => restarts > 0);
  if (restarted) throw new Error(`the ${restarted.name} process was restarted: ${restarted.lastExit}`);
  return { supervisor: plane.up.pid, ...Object.fromEntries(children.map(({ name, pid }) => [name, pid])) };
}

/** Looks each second. What it gives stops that, and gives each process's MiB of PSS when their sum was largest. */
export function watchMemory(processes) {
  let peak = {};
  const look = () => {
    const memory = each(processes(), (pid) => Number(/^Pss: +(\d+)/m.exec(proc(pid, 'smaps_rollup'))[1]) / 1024);
    return (peak = total(memory) > total(peak) ? memory : peak);
  };
  const timer = setInterval(look, 1000);
  return () => {
    clearInterval(timer);
    return look();
  };
}

/** By name, the milliseconds of processor time that all its threads have used. */
export function processorOf(processes) {
  return each(processes, (pid) => {
    const fields = proc(pid, 'stat').split(') ')[1].split(' ');
    return 10 * (Number(fields[11]) + Number(fields[12]));
  });
}

export function total(byName) {
  return Object.values(byName).reduce((a, b) => a + b, 0);
}

/** Waits until `done` holds and the processes have come to rest, and gives the time at which they did. */
export async function rested(processes, done = () => true) {
  const deadline = now() + PATIENCE;
  for (let [last, since, still] = [demand(processes), now(), 0]; now() < deadline;) {
    await pause(STEP);
    const wanted = demand(processes);
    const resting = wanted - last < STEP / 20 && !anyBusy(processes) && done();
    [last, still] = [wanted, resting ? still + 1 : 0];
    if (still === 0) since = now();
    if (still === RESTING) return since;
  }
  throw new Error(`the control plane is still at work after ${PATIENCE / 1000} s`);
}

/** Milliseconds that the main threads have run, or waited for a core. */
function demand(processes) {
  const counts = (pid) => proc(pid, 'schedstat').split(' ', 2).map(Number);
  return total(each(processes, (pid) => total(counts(pid)) / 1e6));
}

/** Whether a thread runs or waits for the disk at this moment. */
function anyBusy(processes) {
  const isBusy = (pid) => readdirSync(`/proc/${pid}/task`).some((id) => /\) [RD] /.test(proc(pid, `task/${id}/stat`)));
  return Object.values(processes).some(isBusy);
}

function each(processes, read) {
  return Object.fromEntries(Object.entries(processes).map(([name, pid]) => [name, read(pid)]));
}

function proc(pid, file) {
  return readFileSync(`/proc/${pid}/${file}`, 'utf8');
}
