import { createHash, X509Certificate } from 'node:crypto';
import { certify, DAY } from '../../resources/certificates.ts';
import { digestOf } from '../../resources/digest.ts';
import { nodeName } from '../../resources/names.ts';
import { type Authority, authorities } from '../../resources/records/authority.ts';
import { nodes, settingsOf } from '../../resources/records/node.ts';
import type { Release } from '../../resources/records/release.ts';
import type { Context, View } from '../../resources/sdk/stage.ts';
import type { Rendered } from './files.ts';
import { type Subject, ReleaseError } from './subject.ts';

export const ROOT_IN_CONTAINER = '/etc/ssl/certs/mesh-root.pem';
export const TLS_IN_CONTAINER = { certificate: '/.mesh/tls/cert.pem', key: '/.mesh/tls/key.pem' };

export function authorityOf(view: View): Authority {
  const authority = view.get(authorities, 'mesh');
  if (authority) return authority;
  throw new ReleaseError('WaitingForAuthority', "The mesh's root certificate is not made yet.", {
    waitsFor: { type: 'authority', key: 'mesh' },
  });
}

/** Beside the image's own roots, which stay. Go reads every file there, and OpenSSL the one named by a hash. */
export function trustFiles(view: View): Rendered[] {
  const { root } = authorityOf(view);
  return [ROOT_IN_CONTAINER, `/etc/ssl/certs/${subjectHash(root)}.0`].map((path) => ({
    target: path.slice(1),
    content: root,
    mode: '0644',
  }));
}

/** For the node's name and its own key. It is renewed, with a restart, halfway through its two years. */
export async function certificateOf(
  subject: Subject,
  { view, tools, now, previous }: Context<Release>,
): Promise<Release['certificate']> {
  if (!Object.values(subject.module.spec.containers).some(({ certificate }) => certificate)) return undefined;
  const { node } = subject;
  const publicKey = view.get(nodes, node)?.facts?.keys.tls;
  if (!publicKey)
    throw new ReleaseError('WaitingForNode', `${node} has not linked.`, { waitsFor: { type: 'node', key: node } });
  const { root, key, expires } = authorityOf(view);
  const name = nodeName(node, settingsOf(view).suffix);
  const [had, request] = [previous?.value?.certificate, digestOf([root, publicKey, name]).slice(0, 16)];
  if (had?.request === request && now < had.renewAt) return had;
  const issue = { now, expires: Math.min(now + 730 * DAY, expires), random: (bytes: number) => tools.random(bytes) };
  return {
    pem: await certify({ certificate: root, key: tools.open(key) }, publicKey, [name], issue),
    request,
    renewAt: now + 365 * DAY,
  };
}

const ATTRIBUTES: Record<string, number> = { CN: 3, O: 10, OU: 11 };

/** What `openssl x509 -subject_hash` prints: SHA-1 over the name's parts, each as lower-case UTF-8. */
export function subjectHash(pem: string): string {
  const tagged = (tag: number, ...parts: Buffer[]): Buffer =>
    Buffer.concat([Buffer.from([tag, Buffer.concat(parts).length]), ...parts]);
  const parts = new X509Certificate(pem).subject.split('\n').map((line) => {
    const [type = '', value = ''] = line.split('=');
    const oid = tagged(0x06, Buffer.from([0x55, 0x04, ATTRIBUTES[type] ?? 0]));
    return tagged(0x31, tagged(0x30, oid, tagged(0x0c, Buffer.from(value.toLowerCase()))));
  });
  return createHash('sha1').update(Buffer.concat(parts)).digest().readUInt32LE(0).toString(16).padStart(8, '0');
}
