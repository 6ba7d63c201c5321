// The command line's one way into the control plane. It holds only what finds a mesh on this machine. All else is in
// bundles of their own, which are loaded when they are asked for.
import { type Identity, readIdentity } from './keys/identity.ts';

export type { Restored } from './backup/main.ts';
export { findMesh } from './store/find-mesh.ts';
export { hasMesh, impliedMesh, isStore } from './store/implied.ts';
export { type ImportJournal, importJournal, lockImports } from './store/imports.ts';
export { boundState, knownStates, locate, storeOf } from './store/locate.ts';
export type { Initialised, LoadedStore } from './store/main.ts';
export type { UpOptions } from './supervisor/main.ts';

export type StoreTools = typeof import('./store/main.ts');

/** Reading, checking and writing the files of a store. None of it needs a running control plane. */
export const loadStoreTools = (): Promise<StoreTools> => import('./store/main.ts');
export const loadApi = (): Promise<typeof import('./api/main.ts')> => import('./api/main.ts');
export const loadBackup = (): Promise<typeof import('./backup/main.ts')> => import('./backup/main.ts');
export const loadReconciler = (): Promise<typeof import('./reconcile/main.ts')> => import('./reconcile/main.ts');
export const loadSupervisor = (): Promise<typeof import('./supervisor/main.ts')> => import('./supervisor/main.ts');

/** The id and the public key of the mesh in a state folder, if there is one. */
export function publicIdentity(state: string): Pick<Identity, 'id' | 'recipient'> | undefined {
  const identity = readIdentity(state);
  return identity && { id: identity.id, recipient: identity.recipient };
}
