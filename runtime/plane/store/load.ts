import { resolve } from 'node:path';
import type { Digest } from '../../../resources/digest.ts';
import { codeOf, Failure, messageOf } from '../../../resources/failure.ts';
import { byPlace } from '../../../resources/parse/problem.ts';
import type { Resource } from '../../../resources/parse/resource.ts';
import type { Problem } from '../../../resources/records/resource.ts';
import { Claims } from './claims.ts';
import { duplicate, problemsOf } from './problems.ts';
import { Scanner, type ScanOptions } from './scanner.ts';
import type { Unit } from './unit.ts';

export interface LoadedStore {
  /** The good ones, with the built-in modules that the store does not replace. Secrets are not opened. */
  resources: (Resource & { generation: number })[];
  problems: Problem[];
  /** The files of the modules. */
  blobs: Map<Digest, Uint8Array>;
}

/** Reads a store once, with no memory of what it held before. */
export function loadStore(dir: string): LoadedStore {
  const claims = new Claims();
  claims.update(scanOnce(dir));
  const loaded: LoadedStore = {
    resources: [],
    problems: [...claims.troubled.values()].flatMap(problemsOf),
    blobs: new Map(),
  };
  for (const slot of claims.slots().sort()) {
    const [{ resource, unit } = claims.builtIn(slot)!, ...others] = claims.good(slot);
    loaded.resources.push({ ...resource, generation: 1 });
    for (const other of others) loaded.problems.push(duplicate(other.resource, resource));
    unit.blobs?.forEach((bytes, digest) => loaded.blobs.set(digest, bytes));
  }
  loaded.problems.sort(byPlace);
  return loaded;
}

export function unreadableStore(dir: string, error: unknown): Failure {
  const causes: Record<string, string> = {
    ENOENT: 'there is no such folder',
    ENOTDIR: 'it is not a folder',
    EACCES: 'permission is denied',
  };
  const cause = causes[codeOf(error) ?? ''] ?? messageOf(error);
  return new Failure(
    `The store ${dir} cannot be read: ${cause}.`,
    'Put it back, or name the right folder with --store.',
  );
}

export function scanOnce(dir: string, options?: ScanOptions): Map<string, Unit | undefined> {
  const scanner = new Scanner(resolve(dir), options);
  try {
    scanner.scan();
  } catch (error) {
    throw codeOf(error) ? unreadableStore(dir, error) : error;
  }
  return scanner.takeChanges();
}
