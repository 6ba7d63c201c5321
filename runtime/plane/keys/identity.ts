import { join } from 'node:path';
import { digestOfBytes } from '../../../resources/digest.ts';
import { Failure } from '../../../resources/failure.ts';
import { readDocument, writeDocument } from '../../platform/document.ts';

/** Who a mesh is. */
export interface Identity {
  format: 1;
  /** On everything that the mesh makes, and in each declaration. */
  id: string;
  /** The public age key that Secrets are encrypted to. */
  recipient: string;
  /** Its private half, which is the recovery key. */
  secretKey: string;
}

export function identityPath(state: string): string {
  return join(state, 'keys', 'identity.json');
}

export function readIdentity(state: string): Identity | undefined {
  return readDocument<Identity>(identityPath(state));
}

export function requireIdentity(state: string): Identity {
  const identity = readIdentity(state);
  if (identity) return identity;
  throw noMesh(`There is no mesh in ${state}.`, 'Start one with `mesh up`, or name its state folder with --state.');
}

/** The command line puts better advice in its place, where it can tell that the mesh is elsewhere. */
export function noMesh(message: string, fix: string): Failure {
  return Object.assign(new Failure(message, fix), { code: 'NO_MESH' });
}

/** Makes a new key, unless given the recovery key of a mesh that existed. */
export async function createIdentity(state: string, recoveryKey?: string): Promise<Identity> {
  const age = await import('age-encryption');
  const secretKey = recoveryKey ?? (await age.generateX25519Identity());
  const recipient = await age.identityToRecipient(secretKey);
  const identity: Identity = { format: 1, id: digestOfBytes(recipient).slice(0, 16), recipient, secretKey };
  await writeDocument(identityPath(state), identity);
  return identity;
}
