import { isAbsolute, join, relative, resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { KINDS } from '../../../resources/kinds/index.ts';
import { byPlace, formatProblem } from '../../../resources/parse/problem.ts';
import { type Problem, type Resource, resources } from '../../../resources/records/resource.ts';
import type { Where } from '../../cli/command.ts';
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

export async function validateCommand(dir: string | undefined, options: Where & { output?: string }): Promise<void> {
  const store = dir === undefined ? storeAround(options) : resolve(dir);
  const { resources: count, problems } = await validateStore(store, keyFor(store, options));
  if (count === 0 && problems.length === 0) {
    throw new Failure(
      `There is no resource in ${store}.`,
      'Name the store, as in `mesh validate DIR`, or start one with `mesh init`.',
      1,
    );
  }
  const json = options.output === 'json';
  if (json)
    process.stdout.write(`${JSON.stringify({ valid: problems.length === 0, resources: count, problems }, null, 2)}\n`);
  else if (problems.length === 0) process.stdout.write(`${counted(count, 'resource')}, no problems.\n`);
  else {
    process.stdout.write(
      problems.map((problem) => `${formatProblem({ ...problem, file: fromHere(store, problem.file) })}\n`).join(''),
    );
    process.stderr.write(`${counted(problems.length, 'problem')} in ${store}.\n`);
  }
  if (problems.length > 0) process.exitCode = 1;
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

/** A path that a terminal or an editor can open, where the store is below the current folder. */
function fromHere(store: string, file: string): string {
  const path = relative('.', join(store, file));
  return file.startsWith('<') || path.startsWith('..') || isAbsolute(path) ? file : path || '.';
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
