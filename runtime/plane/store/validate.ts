import { resolve } from 'node:path';
import { KINDS } from '../../../resources/kinds/index.ts';
import { byPlace, formatProblem } from '../../../resources/parse/problem.ts';
import { type Problem, type Resource, resources } from '../../../resources/records/resource.ts';
import type { Where } from '../../protocol/location.ts';
import { type Identity, readIdentity } from '../keys/identity.ts';
import { createSealer } from '../keys/sealer.ts';
import { memoryState } from '../state/memory.ts';
import { admitStore } from './admit.ts';
import { findMesh } from './find-mesh.ts';
import { boundState, locate } from './locate.ts';

export interface Validation {
  /** How many good resources the store has of its own. */
  resources: number;
  problems: Problem[];
}

/** Reads a store and runs the controllers on it in memory, from nothing. Given the key, it opens Secrets too. */
export async function validateStore(dir: string, identity?: Identity): Promise<Validation> {
  const state = memoryState();
  const sealer = createSealer('validate');
  const unread = await admitStore(dir, state, { identity, sealer });
  const { refusalsIn, runDry } = await import('../reconcile/main.ts');
  await runDry(state, sealer);
  const missing = unread.filter(({ kind, name }) => kind && name && !state.get<Resource>(resources[kind], name));
  // What only misses a resource that has a mistake of its own is not a second mistake.
  const follows = ({ message }: Problem): boolean =>
    missing.some(
      ({ kind, name }) => message.toLowerCase().includes(kind!.toLowerCase()) && message.includes(`"${name}"`),
    );
  // Without the key a Secret stands for a made-up value, of which nothing can be said.
  const unopened = ({ message }: Problem): boolean => !identity && /^the Secret \S+ does not hold /.test(message);
  const refusals = (await refusalsIn(state)).filter((refusal) => !follows(refusal) && !unopened(refusal));
  const all = [...unread, ...refusals].sort(byPlace);
  return {
    resources: KINDS.flatMap((kind) => state.list<Resource>(resources[kind])).filter(
      ({ value }) => !value?.content?.builtIn,
    ).length,
    problems: [...new Map(all.map((problem) => [formatProblem(problem), problem])).values()],
  };
}

/** Validates `dir`, or else the store that the options lead to, with its mesh's key if that is on this machine. */
export async function validateFolder(dir: string | undefined, where: Where): Promise<Validation & { store: string }> {
  const store = dir === undefined ? storeAround(where) : resolve(dir);
  return { store, ...(await validateStore(store, keyFor(store, where))) };
}

/** From a folder inside a store, the whole store. A copy of one has no state, and is judged as it stands. */
function storeAround(where: Where): string {
  try {
    return locate(where).store;
  } catch {
    return resolve(where.store || '.');
  }
}

/** The key of this store's mesh, if it is on this machine. Nothing else of the state is looked at, or needed. */
function keyFor(store: string, where: Where): Identity | undefined {
  try {
    const bound = boundState(store);
    if (bound && !where.state) return readIdentity(bound);
    const identity = where.state ? readIdentity(resolve(where.state)) : undefined;
    return identity && identity.recipient === findMesh(store)?.key ? identity : undefined;
  } catch {
    return undefined;
  }
}
