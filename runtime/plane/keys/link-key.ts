import { X509Certificate } from 'node:crypto';
import { join } from 'node:path';
import { Failure } from '../../../resources/failure.ts';
import { pinOf } from '../../protocol/link/pinned.ts';
import { readDocument } from '../../platform/document.ts';

/** The key that every host pins, and a certificate that only carries it. Both are PEM. */
export interface StoredLinkKey {
  format: 1;
  privateKey: string;
  certificate: string;
}

export type LinkKey = StoredLinkKey & { pin: string };

export function linkKeyPath(state: string): string {
  return join(state, 'keys', 'link.json');
}

export function requireLinkKey(state: string): LinkKey {
  const stored = readDocument<StoredLinkKey>(linkKeyPath(state));
  if (stored) return { ...stored, pin: pinOf(new X509Certificate(stored.certificate).publicKey) };
  throw new Failure(`The link's key, ${linkKeyPath(state)}, is missing.`, 'Put the state back with `mesh restore`.');
}
