import { execFile } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';

export const store = process.env.MESH_STORE!;

export async function run(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { timeout: 180_000 })).stdout.trim();
}

/** As an editor does: beside the file, and then over it. */
export function save(path: string, text: string, mode = 0o644): void {
  const draft = join(dirname(path), `.${basename(path)}.swp`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text, { mode });
  renameSync(draft, path);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function until(what: string, isSo: () => boolean | Promise<boolean>, interval = 100): Promise<void> {
  const deadline = Date.now() + 120_000;
  while (!(await isSo())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await pause(interval);
  }
}

/** Clearing up after a round removes most of the mesh, which is held until it is confirmed. */
export async function meshRemoved(names: string[]): Promise<void> {
  const wait = (timeout: string) =>
    run('mesh', 'wait', ...names.map((name) => `assignment/${name}`), '--for=deleted', `--timeout=${timeout}`);
  await wait('3s').catch(async () => {
    await run('mesh', 'confirm', '--yes').catch(() => undefined);
    await wait('120s');
  });
}
