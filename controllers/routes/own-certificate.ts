import { createPrivateKey, X509Certificate } from 'node:crypto';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { wanted } from '../../resources/records/resource.ts';
import type { Route } from '../../resources/records/route.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import type { ResolvedRoute } from './spec.ts';

/** The certificate of `tls: {secret}`, checked here because one that Caddy cannot load would fail its whole config. */
export function ownCertificate(
  view: View,
  tools: Tools,
  routeSpec: ResolvedRoute,
  route: Route,
): { certificate?: Route['certificate']; refusal?: Condition } {
  const { secret } = routeSpec;
  const names = route.names.flatMap(({ name, internal }) => (internal ? [] : [name]));
  if (!secret || names.length === 0) return {};
  const refuse = (cause: string) => ({
    refusal: notReady('BadCertificate', `the Secret ${secret} ${cause}`, {
      at: routeSpec.at('tls', 'secret'),
      fix: `cat fullchain.pem key.pem | mesh secret set ${secret}`,
    }),
  });
  const resource = wanted(view, 'Secret', secret);
  if (!resource) return refuse('does not exist');
  if (!resource.sealed) {
    const waitsFor = { type: 'resource-secret', key: secret };
    return { refusal: notReady('SecretClosed', `the Secret ${secret} has not been opened`, { waitsFor }) };
  }
  const pair = parse(tools.open({ sealed: resource.sealed }));
  if (!pair) return refuse('does not hold a certificate chain and its unencrypted key as PEM');
  if (!pair.matches) return refuse('holds a key that does not belong to its first certificate');
  const missing = names.find((name) => !pair.leaf.checkHost(name, { subject: 'never', partialWildcards: false }));
  if (missing) return refuse(`holds a certificate that is not for ${missing}`);
  return { certificate: { secret, ...tools.seal(pair.pem), expires: Date.parse(pair.leaf.validTo) } };
}

function parse(text: string): { leaf: X509Certificate; matches: boolean; pem: string } | undefined {
  try {
    const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
    const chain = blocks.map((block) => new X509Certificate(block));
    const [leaf] = chain;
    const key = createPrivateKey({ key: text, passphrase: '' });
    if (!leaf || !['rsa', 'ec', 'ed25519'].includes(key.asymmetricKeyType ?? '')) return undefined;
    const pem = chain.join('') + String(key.export({ type: 'pkcs8', format: 'pem' }));
    return { leaf, matches: leaf.checkPrivateKey(key), pem };
  } catch {
    return undefined;
  }
}
