import { createCipheriv, createDecipheriv, createHmac, hkdfSync } from 'node:crypto';
import { SEAL_PREFIX } from '../../../resources/shapes/text.ts';
import type { Tools } from '../../../resources/sdk/stage.ts';

export type Sealer = Pick<Tools, 'seal' | 'open'>;

const NONCE = 12;
const TAG = 16;

/**
 * Encrypts the secrets in the control plane's state with AES-256-GCM, under keys derived from the mesh's. The nonce is
 * a keyed hash of the text: equal secrets give equal bytes, and that is all that can be learned without the key.
 */
export function createSealer(secretKey: string): Sealer {
  const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', secretKey, 'meshwright', purpose, 32));
  const [cipherKey, nonceKey] = [derive('seal'), derive('nonce')];
  return {
    seal(text) {
      const nonce = createHmac('sha256', nonceKey).update(text).digest().subarray(0, NONCE);
      const cipher = createCipheriv('aes-256-gcm', cipherKey, nonce);
      const body = Buffer.concat([nonce, cipher.update(text, 'utf8'), cipher.final(), cipher.getAuthTag()]);
      return { sealed: SEAL_PREFIX + body.toString('base64url') };
    },
    open({ sealed }) {
      const body = Buffer.from(sealed.slice(SEAL_PREFIX.length), 'base64url');
      const decipher = createDecipheriv('aes-256-gcm', cipherKey, body.subarray(0, NONCE));
      decipher.setAuthTag(body.subarray(-TAG));
      return Buffer.concat([decipher.update(body.subarray(NONCE, -TAG)), decipher.final()]).toString();
    },
  };
}
