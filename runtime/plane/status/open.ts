import { Failure } from '../../../resources/failure.ts';
import { storeStatus } from '../../../resources/records/resource.ts';
import { noMesh, readIdentity } from '../keys/identity.ts';
import type { State } from '../state/state.ts';
import { findMesh } from '../store/find-mesh.ts';

/** A mesh's state, opened for reading. */
interface Opened {
  store: string;
  folder: string;
  state: State;
  /** The caller named no state folder, so `folder` is only where the store's would be. */
  implied?: boolean;
}

/** Fails unless a control plane has run on this state. */
export function requireMesh({ store, folder, state, implied }: Opened): void {
  if (state.mark(storeStatus.journal) || state.get(storeStatus, 'store')) return;
  if (readIdentity(folder)) {
    throw new Failure(`The control plane has never run on the state in ${folder}.`, 'Start it with `mesh up`.');
  }
  if (implied && findMesh(store)?.key) {
    throw noMesh(
      `The state of the mesh in ${store} is not in ${folder}.`,
      'Run this as the user of its control plane (root, after `mesh init --install`), or pass --state.',
    );
  }
  throw noMesh(
    `There is no mesh ${implied ? `for the store ${store}` : `in ${folder}`}.`,
    'Name one with --store or --state, or start one with `mesh init` and `mesh up`.',
  );
}
