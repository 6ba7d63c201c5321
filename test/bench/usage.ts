// What processes cost, from /proc. PSS divides a page among all that map it, so each group that is measured must run
// from a copy of `node` that nothing else uses.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { scratch } from '../support/folder.ts';
import { atMost, type Figure } from './figures.ts';

/** For the work of starting to end, and for V8 to give back what it took for that. */
const SETTLE = 15_000;
const TICK = 10;

export interface Usage {
  processes: number;
  /** MiB of PSS. */
  memory: number;
  /** Percent of one core. */
  processor: number;
}

export function ownNode(): string {
  const path = join(scratch(), 'node');
  copyFileSync(process.execPath, path);
  return path;
}

/** Of a process and all below it. Time includes that of children that came and went. */
export async function watchIdle(pid: number, seconds: number): Promise<Usage> {
  await pause(SETTLE);
  const before = sum(familyOf(pid).map(busyTime));
  await pause(seconds * 1000);
  const family = familyOf(pid);
  const processor = (sum(family.map(busyTime)) - before) / (seconds * 10);
  return { processes: family.length, memory: sum(family.map(pss)), processor };
}

export async function watchEmptyNode(seconds: number): Promise<Usage> {
  const empty = execa(ownNode(), ['-e', 'setInterval(() => {}, 1e9)'], { extendEnv: false, reject: false });
  return watchIdle(empty.pid!, seconds).finally(() => empty.kill());
}

export function usageFigures(work: string, usage: Usage, empty: Usage, times: number, percent: number): Figure[] {
  return [
    { work: `${work}: PSS`, measured: `${usage.memory.toFixed(1)} MiB, processes: ${usage.processes}` },
    atMost(`${work}: PSS / empty node's ${empty.memory.toFixed(1)} MiB`, usage.memory / empty.memory, times, 'x'),
    atMost(`${work}: share of a core`, usage.processor, percent, '%'),
  ];
}

export function familyOf(pid: number): number[] {
  const children = ofThreads(pid, 'children').flatMap((list) => list.split(' ').filter(Boolean));
  return [pid, ...children.flatMap((child) => familyOf(Number(child)))];
}

/** Milliseconds. The kernel gives that of ended children only in ticks. */
function busyTime(pid: number): number {
  const [user = 0, system = 0] = read(`/proc/${pid}/stat`).split(') ').at(-1)!.split(' ').slice(13, 15).map(Number);
  return sum(ofThreads(pid, 'schedstat').map((line) => parseInt(line) / 1e6 || 0)) + (user + system) * TICK;
}

function pss(pid: number): number {
  return Number(/^Pss: +(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0) / 1024;
}

function ofThreads(pid: number, file: string): string[] {
  return readdirSync(`/proc/${pid}/task`).map((thread) => read(`/proc/${pid}/task/${thread}/${file}`));
}

/** A thread or a child may end while we look. */
function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function sum(values: number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
