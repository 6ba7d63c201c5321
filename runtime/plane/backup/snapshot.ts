import { type BigIntStats, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { once } from 'node:events';
import { codeOf, Failure } from '../../../resources/failure.ts';
import { callControl } from '../../protocol/rpc/control.ts';

const HOPEFUL_PASSES = 4;

/** What belongs to one run or one machine, and not to the mesh. */
export const notKept = new Set(['run', 'journal', 'store.json', 'lost+found']);

/** By path, every file of the state but its content, which never changes and so can be read at leisure. */
export type Snapshot = Map<string, { bytes: Buffer; version: string }>;

/**
 * The state as it was at one instant, which is what every writer is built to carry on from. A pass that finds no file
 * changed since the last proves that there was such an instant. If none comes, the writers are held still for one.
 */
export async function takeSnapshot(state: string): Promise<Snapshot> {
  const snapshot: Snapshot = new Map();
  if (settles(state, snapshot)) return snapshot;
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const frozen = callControl(state, 'supervisor', 'freeze', {}, { stdin, stdout });
  await Promise.race([frozen, once(stdout, 'data')]);
  const settled = settles(state, snapshot);
  stdin.end();
  await frozen;
  if (settled) return snapshot;
  throw new Failure(`Something other than the control plane keeps changing ${state}.`, 'Stop it, and try again.');
}

export function filesBelow(state: string, folder: string): string[] {
  const entries = unlessGone(() => readdirSync(join(state, folder), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || notKept.has(path) || path === 'content') return [];
    return entry.isDirectory() ? filesBelow(state, path) : entry.isFile() ? [path] : [];
  });
}

export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function settles(state: string, snapshot: Snapshot): boolean {
  for (let pass = 0; pass < HOPEFUL_PASSES; pass++) if (!refresh(state, snapshot)) return true;
  return false;
}

/** Whether anything had changed. A version is taken before its bytes, so a write in between shows in the next pass. */
function refresh(state: string, snapshot: Snapshot): boolean {
  const gone = new Set(snapshot.keys());
  let changed = false;
  for (const path of filesBelow(state, '')) {
    const version = versionOf(statSync(join(state, path), { bigint: true, throwIfNoEntry: false }));
    if (snapshot.get(path)?.version !== version) {
      changed = true;
      const bytes = unlessGone(() => readFileSync(join(state, path)));
      if (!bytes) continue;
      snapshot.set(path, { bytes, version });
    }
    gone.delete(path);
  }
  gone.forEach((path) => snapshot.delete(path));
  return changed || gone.size > 0;
}

function versionOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.ctimeNs} ${stats.size}` : '';
}
