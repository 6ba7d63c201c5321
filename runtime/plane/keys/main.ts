// Making keys takes two large libraries, and happens once in a mesh's life, so it is a bundle of its own.
import { KeyObject, webcrypto } from 'node:crypto';
import { x509Library } from '../../../resources/certificates.ts';
import { writeDocument } from '../../platform/document.ts';
import { linkKeyPath, type StoredLinkKey } from './link-key.ts';

export { createIdentity } from './identity.ts';

/** Its dates admit any clock, for the sake of tools such as curl. Hosts look at the key alone. */
export async function createLinkKey(state: string): Promise<void> {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const { X509CertificateGenerator } = await x509Library();
  const certificate = await X509CertificateGenerator.createSelfSigned(
    {
      name: 'CN=Meshwright link',
      notBefore: new Date(0),
      notAfter: new Date('9999-12-31T23:59:59Z'),
      signingAlgorithm: algorithm,
      keys: keys as CryptoKeyPair,
    },
    webcrypto as Crypto,
  );
  const privateKey = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  await writeDocument<StoredLinkKey>(linkKeyPath(state), {
    format: 1,
    privateKey,
    certificate: certificate.toString('pem'),
  });
}
