import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import type { Location, Where } from '../../protocol/location.ts';
import { readIdentity } from '../keys/identity.ts';
import { isNewerFormat, readDocument, writeDocument } from '../../platform/document.ts';
import { findMesh, type FoundMesh } from './find-mesh.ts';

export type { Location };

/** In a state folder: the store that it belongs to. It outlasts a broken, renamed or deleted Mesh. */
interface Binding {
  format: 1;
  store: string;
}

/** The absolute folders that a command works on. It creates neither. */
export function locate(where: Where): Location {
  const store = resolve(where.store || '.');
  if (where.state) return { store, state: resolve(where.state) };
  const bound = boundState(store);
  if (bound) return { store, state: bound };
  const known = knownStates();
  const mesh = findMesh(store);
  const around = mesh || where.store ? undefined : known.find((each) => store.startsWith(`${real(each.store)}/`));
  if (around) return around;
  const keyed = mesh?.key === undefined ? undefined : known.find((each) => hasKey(each.state, mesh));
  if (mesh && !mesh.name && !keyed) {
    throw new Failure(`The Mesh in ${mesh.file} has no name, so its state cannot be found.`, 'See `mesh validate`.');
  }
  const state = keyed?.state ?? stateFolderOf(mesh?.name ?? 'default');
  const other = known.find((each) => each.state === state)?.store;
  const moved = other !== undefined && !existsSync(other) && keyed !== undefined;
  if (other === undefined || moved) return { store, state };
  throw new Failure(
    `${store} is not the store of the mesh in ${state}: that is ${other}.`,
    `For that mesh, pass --store ${other}, or --state ${state} if its store has moved here. ` +
      `For a new mesh, ${mesh ? 'give the Mesh another name and key' : 'run `mesh init`'}, or pass another --state.`,
  );
}

/** Where the state of the mesh with this name goes by default. */
export function stateFolderOf(name: string): string {
  const home = process.env.XDG_STATE_HOME;
  return join(home && isAbsolute(home) ? home : join(homedir(), '.local', 'state'), 'meshwright', name);
}

/** The state in the user's state folder that belongs to this store. */
export function boundState(store: string): string | undefined {
  return knownStates().find((each) => sameFolder(each.store, store))?.state;
}

/** The store that a state folder belongs to, if it has ever been used. A damaged note of it is written again. */
export function storeOf(state: string): string | undefined {
  try {
    return readDocument<Binding>(bindingPath(state))?.store;
  } catch (error) {
    if (isNewerFormat(error)) throw error;
    return undefined;
  }
}

/** Records that the state belongs to the store, before anything is admitted. Another mesh's state is refused. */
export async function claimState({ store, state }: Location): Promise<void> {
  const inside =
    `${real(state)}/`.startsWith(`${real(store)}/`) && !real(state).slice(real(store).length).includes('/.');
  if (inside) {
    throw new Failure(
      `The state ${state} is inside the store, where it would be read as resources.`,
      'Choose a --state outside it.',
    );
  }
  const other = storeOf(state);
  if (other === store) return;
  if (other !== undefined && existsSync(other) && !sameFolder(other, store) && !hasKey(state, findMesh(store))) {
    throw new Failure(
      `The state in ${state} belongs to the store ${other}, not to ${store}.`,
      `Pass --store ${other}. If this store is to replace that one, move that one away first.`,
    );
  }
  await writeDocument<Binding>(bindingPath(state), { format: 1, store });
}

/** The states in the user's state folder, each with its store. */
export function knownStates(): Location[] {
  const home = stateFolderOf('');
  const states = existsSync(home) ? readdirSync(home, { withFileTypes: true }).filter((entry) => !entry.isFile()) : [];
  return states.flatMap(({ name }) => {
    const store = storeOf(join(home, name));
    return store === undefined ? [] : [{ store, state: join(home, name) }];
  });
}

function hasKey(state: string, mesh: FoundMesh | undefined): boolean {
  return mesh?.key !== undefined && readIdentity(state)?.recipient === mesh.key;
}

function bindingPath(state: string): string {
  return join(state, 'store.json');
}

function sameFolder(a: string, b: string): boolean {
  return a === b || real(a) === real(b);
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
