import { Failure } from '../../../resources/failure.ts';
import { storeStatus } from '../../../resources/records/resource.ts';
import type { Where } from '../../cli/command.ts';
import { noMesh, readIdentity } from '../keys/identity.ts';
import { openState } from '../state/open.ts';
import type { State } from '../state/state.ts';
import { findMesh } from '../store/find-mesh.ts';
import { locate } from '../store/locate.ts';

/** A mesh's state, opened for reading. */
export interface Opened {
  folder: string;
  state: State;
}

export function openMesh(where: Where): Opened {
  const { store, state: folder } = locate(where);
  const state = openState(folder);
  if (state.mark(storeStatus.journal) || state.get(storeStatus, 'store')) return { folder, state };
  if (readIdentity(folder)) {
    throw new Failure(`The control plane has never run on the state in ${folder}.`, 'Start it with `mesh up`.');
  }
  if (!where.state && findMesh(store)?.key) {
    throw noMesh(
      `The state of the mesh in ${store} is not in ${folder}.`,
      'Run this as the user of its control plane (root, after `mesh init --raise`), or pass --state.',
    );
  }
  throw noMesh(
    `There is no mesh ${where.state ? `in ${folder}` : `for the store ${store}`}.`,
    'Name one with --store or --state, or start one with `mesh init` and `mesh up`.',
  );
}
