import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isResourceFile } from '../../../resources/parse/paths.ts';
import type { Location, Where } from '../../protocol/location.ts';
import { readIdentity } from '../keys/identity.ts';
import { findMesh } from './find-mesh.ts';
import { boundState, knownStates, locate, storeOf } from './locate.ts';

/** A mesh that the options do not name and that can only be the one meant. `copy` is the clone that it was found by. */
export function impliedMesh(where: Where): (Location & { copy?: string }) | undefined {
  const here = resolve(where.store || '.');
  if (where.state) {
    const store = where.store ? undefined : storeOf(resolve(where.state));
    return store && existsSync(store) && !isStore(here) ? { store, state: resolve(where.state) } : undefined;
  }
  if (boundState(here)) return undefined;
  const known = knownStates().filter(({ store, state }) => existsSync(store) && readIdentity(state));
  const isWithin = (inner: string, outer: string): boolean => realpathSync(inner).startsWith(`${realpathSync(outer)}/`);
  if (known.length === 0 || !existsSync(here) || known.some(({ store }) => isWithin(here, store))) return undefined;
  const mesh = findMesh(here);
  if (!mesh) return known.length === 1 && !where.store && !isStore(here) ? known[0] : undefined;
  const keyed = known.find(({ state }) => readIdentity(state)?.recipient === mesh.key);
  return keyed && { ...keyed, copy: isWithin(mesh.file, keyed.store) ? undefined : here };
}

/** Whether these options, or the current folder, lead to a mesh on this machine. */
export function hasMesh(where: Where): boolean {
  try {
    // Looking for a Mesh below a folder such as / takes seconds, and with no state at all there is no need.
    return knownStates().length > 0 && readIdentity(locate(where).state) !== undefined;
  } catch {
    return false;
  }
}

/** A store needs no Mesh, so any resource in it or directly below it tells. */
export function isStore(folder: string): boolean {
  const holdsResource = (path: string, depth: number): boolean => {
    try {
      return readdirSync(path, { withFileTypes: true }).some((entry) => {
        const inner = join(path, entry.name);
        if (entry.isDirectory()) return depth > 0 && !entry.name.startsWith('.') && holdsResource(inner, depth - 1);
        return entry.isFile() && isResourceFile(entry.name) && readFileSync(inner, 'latin1').includes('mesh/v');
      });
    } catch {
      return false;
    }
  };
  return holdsResource(folder, 1);
}
