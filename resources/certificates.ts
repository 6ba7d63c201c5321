import { createECDH, createPrivateKey, createPublicKey, type KeyObject, webcrypto } from 'node:crypto';
import type * as X509 from '@peculiar/x509';

export const DAY = 24 * 60 * 60 * 1000;

/** Both as PEM. */
export interface Root {
  certificate: string;
  key: string;
}

export interface Issue {
  now: number;
  expires: number;
  random(bytes: number): Uint8Array;
  /**
   * It names itself as its issuer, and so counts only where it is pinned. A TLS client offers its certificate only to a
   * server that lists the issuer, and a server that pins lists the subjects of its pins.
   */
  pinned?: boolean;
}

/** A root that can vouch for `suffix` and the names below it, for no address, and for no other authority. */
export async function createRoot(mesh: string, suffix: string, issue: Issue): Promise<Root> {
  const x509 = await x509Library();
  const key = keyFrom(issue.random(32));
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: 'spki', format: 'der' }));
  const name: X509.JsonName = [{ O: ['Meshwright'] }, { CN: [`Mesh ${mesh}`.slice(0, 64)] }];
  const certificate = await x509.X509CertificateGenerator.create({
    ...signedBy(await forSigning(key), issue),
    subject: name,
    issuer: name,
    publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      new x509.Extension(NAME_CONSTRAINTS, true, nameConstraints(suffix)),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
  return {
    certificate: `${certificate.toString('pem')}\n`,
    key: key.export({ type: 'pkcs8', format: 'pem' }) as string,
  };
}

/** A certificate, as PEM, for a public key (SPKI in PEM) whose private half stays on its node. */
export async function certify(root: Root, publicKey: string, names: string[], issue: Issue): Promise<string> {
  const x509 = await x509Library();
  const subject: X509.JsonName = [{ O: ['Meshwright'] }, { OU: [(names[0] ?? '').slice(0, 64)] }];
  const issuer = await issuerOf(root);
  const certificate = await x509.X509CertificateGenerator.create({
    ...signedBy(issuer.key, issue),
    subject,
    issuer: issue.pinned ? subject : issuer.name,
    publicKey: new x509.PublicKey(publicKey),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: 'dns' as const, value }))),
      issuer.identifier,
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

const NAME_CONSTRAINTS = '2.5.29.30';
const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** It is large, and needed a few times a year. */
export async function x509Library(): Promise<typeof X509> {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

let lastIssuer: { root: Root; key: webcrypto.CryptoKey; name: X509.Name; identifier: X509.Extension } | undefined;

/** Reading the root costs more than signing with it, and a mesh has one. */
async function issuerOf(root: Root): Promise<NonNullable<typeof lastIssuer>> {
  if (lastIssuer?.root.certificate === root.certificate && lastIssuer.root.key === root.key) return lastIssuer;
  const x509 = await x509Library();
  const { subjectName: name, publicKey } = new x509.X509Certificate(root.certificate);
  const identifier = await x509.AuthorityKeyIdentifierExtension.create(publicKey);
  return (lastIssuer = { root, key: await forSigning(createPrivateKey(root.key)), name, identifier });
}

function forSigning(key: KeyObject): Promise<webcrypto.CryptoKey> {
  return webcrypto.subtle.importKey('pkcs8', key.export({ type: 'pkcs8', format: 'der' }), ECDSA, false, ['sign']);
}

function signedBy(signingKey: webcrypto.CryptoKey, { now, expires, random }: Issue) {
  return {
    serialNumber: `01${Buffer.from(random(15)).toString('hex')}`,
    // A node whose clock is behind must accept it too.
    notBefore: new Date(now - 2 * DAY),
    notAfter: new Date(expires),
    signingAlgorithm: ECDSA,
    signingKey,
  };
}

function keyFrom(random: Uint8Array): KeyObject {
  const scalar = Buffer.from(random);
  // Below the order of the curve, and not zero.
  scalar[0] = (scalar[0]! % 254) + 1;
  const curve = createECDH('prime256v1');
  curve.setPrivateKey(scalar);
  const point = curve.getPublicKey();
  const [d, x, y] = [scalar, point.subarray(1, 33), point.subarray(33)].map((part) => part.toString('base64url'));
  return createPrivateKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', d, x, y } });
}

/** RFC 5280, 4.2.1.10, for which the library has no class. A kind of name that is not listed would be unconstrained. */
function nameConstraints(suffix: string): Uint8Array<ArrayBuffer> {
  const subtree = (tag: number, value: Buffer): Buffer => der(0x30, der(tag, value));
  const permitted = der(0xa0, subtree(0x82, Buffer.from(suffix)), subtree(0x81, Buffer.from(`.${suffix}`)));
  const excluded = der(0xa1, subtree(0x87, Buffer.alloc(8)), subtree(0x87, Buffer.alloc(32)));
  return new Uint8Array(der(0x30, permitted, excluded));
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
