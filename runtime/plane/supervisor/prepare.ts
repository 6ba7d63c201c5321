import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { credentials } from '../../../resources/records/link.ts';
import { establishedPath } from '../keys/established.ts';
import { identityPath, noMesh, readIdentity } from '../keys/identity.ts';
import { linkKeyPath, requireLinkKey } from '../keys/link-key.ts';
import type { Log } from '../../platform/log/entry.ts';
import { findMesh } from '../store/find-mesh.ts';
import { claimState, type Location } from '../store/locate.ts';
import { lockSupervisor, makePrivate } from './lock.ts';

const RESTORE = 'run `mesh restore BACKUP` with the recovery key, or `mesh restore --key-only` if there is no backup';

/** Takes the state folder for this `mesh up`, and makes the keys of a new mesh. Gives a way to let it go. */
export async function prepareState({ store, state }: Location, log: Log): Promise<() => void> {
  if (!statSync(store, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Failure(`The store ${store} is not a folder.`, 'Name it with --store, or write one with `mesh init`.');
  }
  checkNothingIsLost({ store, state });
  makePrivate(state);
  const release = await lockSupervisor(state);
  await claimState({ store, state });
  if (!readIdentity(state)) {
    const { id } = await (await import('../keys/main.ts')).createIdentity(state);
    log.info('made a new mesh; its recovery key is in its identity file', { mesh: id, file: identityPath(state) });
  }
  if (!existsSync(linkKeyPath(state))) await (await import('../keys/main.ts')).createLinkKey(state);
  requireLinkKey(state);
  return release;
}

function checkNothingIsLost({ store, state }: Location): void {
  const [mesh, identity] = [findMesh(store), readIdentity(state)];
  const has = (...path: string[]): boolean => existsSync(join(state, ...path));
  const kept = ({ name }: { name: string }): boolean => has('records', name) || has('spare', name);
  if (!identity && mesh?.key) {
    throw noMesh(
      `${mesh.file} names the key of a mesh that exists, but its state is not in ${state}. No new one was made.`,
      `If the state is elsewhere, pass --state. If it is lost, ${RESTORE}.`,
    );
  }
  if (identity && mesh?.key && mesh.key !== identity.recipient) {
    throw new Failure(
      `${mesh.file} names the key ${mesh.key}, but the state in ${state} belongs to the mesh with ${identity.recipient}.`,
      "Pass this mesh's own --state, or put the key back as it was.",
    );
  }
  const established = existsSync(establishedPath(state)) || kept(credentials);
  const existed = established || has('records') || existsSync(linkKeyPath(state));
  const missing = [
    existed && !identity && 'its key',
    established && !existsSync(linkKeyPath(state)) && "the link's key",
    established && !kept(credentials) && 'its records',
  ].filter(Boolean);
  if (missing.length === 0) return;
  throw new Failure(
    `A mesh existed in ${state}, but has lost ${missing.join(' and ')}. Nothing was made anew.`,
    `Move the folder away, and ${RESTORE}.`,
  );
}
