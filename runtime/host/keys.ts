import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../../resources/failure.ts';
import { hostPaths } from '../../resources/paths.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { writeSynced } from '../platform/synced-file.ts';
import type { HostPaths } from './paths.ts';

/** What PKCS #8 puts before the 32 bytes of an X25519 key. */
const X25519_PREFIX = Buffer.from('302e020100300506032b656e04220420', 'hex');

/** Makes the host's private folder, below folders that modules' own users can pass through. */
export function makeHome({ state }: HostPaths): void {
  const home = dirname(state);
  if (mkdirSync(home, { recursive: true, mode: 0o755 })) chmodSync(home, 0o755);
  mkdirSync(state, { recursive: true, mode: 0o700 });
  chmodSync(state, 0o700);
}

/** The public halves of the node's keys. A private half that is absent or damaged is made afresh. */
export async function nodeKeys({ root }: HostPaths): Promise<MachineFacts['keys']> {
  const wireguard = await keyAt(
    root + hostPaths.wireguardKey,
    (text) =>
      createPrivateKey({
        key: Buffer.concat([X25519_PREFIX, Buffer.from(text, 'base64')]),
        format: 'der',
        type: 'pkcs8',
      }),
    () => `${rawKey(generateKeyPairSync('x25519').privateKey)}\n`,
  );
  const tls = await keyAt(root + hostPaths.tlsKey, createPrivateKey, () =>
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'pem', type: 'pkcs8' }).toString(),
  );
  return { wireguard: rawKey(wireguard), tls: tls.export({ format: 'pem', type: 'spki' }).toString() };
}

/** An X25519 key as WireGuard writes it. */
function rawKey(key: KeyObject): string {
  const encoded = key.export({ format: 'der', type: key.type === 'private' ? 'pkcs8' : 'spki' });
  return encoded.subarray(-32).toString('base64');
}

async function keyAt(path: string, parse: (text: string) => KeyObject, generate: () => string): Promise<KeyObject> {
  try {
    return createPublicKey(parse(readFileSync(path, 'utf8')));
  } catch (error) {
    const unreadable = error instanceof Error && 'syscall' in error && codeOf(error) !== 'ENOENT';
    if (unreadable) throw error;
  }
  const text = generate();
  await writeSynced(path, text);
  return createPublicKey(parse(text));
}
