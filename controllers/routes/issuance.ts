import { X509Certificate } from 'node:crypto';
import { type Condition, ready } from '../../resources/sdk/conditions.ts';
import { type Issuance, issuanceKey, issuances } from '../../resources/records/authority.ts';
import { isServed, type Route, routes, routesByName } from '../../resources/records/route.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { reportOf } from '../../resources/sdk/shape-status.ts';
import type { Stage, View } from '../../resources/sdk/stage.ts';
import { readCertificate } from '../../resources/shell/caddy.ts';
import { dateOf } from './certificate.ts';
import { proxyPaths } from './caddy/paths.ts';

/** How long after a name is added its node looks for the certificate often. */
const POLL_OFTEN_FOR = 120_000;

/** Caddy gets and renews ACME certificates by itself. This only reads back how that went. */
export const issuanceStage: Stage<Issuance> = {
  reads: [routes],
  writes: issuances,
  sources: [{ type: routes, keys: (key, view) => acmeKeys(view.get(routes, key)) }],
  reconcile(key, { view, previous, now }) {
    const [node = '', ...labels] = key.split('.');
    const name = labels.join('.');
    const route = view.find(routesByName, name).find(({ value }) => acmeKeys(value).includes(key))?.value;
    if (!route) return 'gone';
    const since = previous?.value?.since ?? now;
    const output = view.derive(lastOutput, key);
    const value: Issuance = output === undefined ? { ...previous?.value, since } : { since, ...certificateIn(output) };
    const valid = value.expires !== undefined && now < value.expires;
    const eager = !valid && now < since + POLL_OFTEN_FOR;
    const look: ActionShape = {
      id: lookId(name),
      type: 'action',
      command: readCertificate(name, proxyPaths.storage, proxyPaths.acmeLog),
      when: { every: valid ? 6 * 3_600_000 : eager ? 3_000 : 60_000 },
    };
    const status = valid
      ? { status: 'True' as const, reason: 'Issued', message: `${name} is certified until ${dateOf(value.expires!)}` }
      : lacking(route, name, node, value, output);
    return {
      value,
      shapes: { [node]: [look] },
      conditions: [ready('Asked', `the proxy on ${node} keeps ${name} certified`), { type: 'Certified', ...status }],
      wakeAt: valid ? value.expires : eager ? since + POLL_OFTEN_FOR : undefined,
    };
  },
};

function acmeKeys(route: Route | undefined): string[] {
  if (!route || !isServed(route) || route.certificate) return [];
  return route.names.flatMap(({ name, node, internal }) => (internal ? [] : [issuanceKey(node, name)]));
}

function lookId(name: string): string {
  return shapeId.action(`proxy/certificate/${name}`);
}

function lastOutput(view: View, key: string): string | undefined {
  const [node = '', ...labels] = key.split('.');
  return reportOf(view, node, lookId(labels.join('.')))?.facts?.output;
}

function certificateIn(output: string): Pick<Issuance, 'expires' | 'issuer'> {
  try {
    const { validTo, issuer } = new X509Certificate(output);
    return { expires: Date.parse(validTo), issuer: issuer.replaceAll('\n', ', ') };
  } catch {
    return {};
  }
}

function lacking(
  route: Route,
  name: string,
  node: string,
  { expires }: Issuance,
  output = '',
): Omit<Condition, 'type'> {
  const record = route.dns.find((it) => it.name === name);
  const dns = record?.value ? `${name} ${record.type} ${record.value}` : `${name}, with the public address of ${node}`;
  const error = /"(?:error|detail)":"((?:[^"\\]|\\.)*)"/.exec(output)?.[1]?.replace(/\\(.)/g, '$1');
  return {
    status: 'False',
    reason: expires ? 'Expired' : error ? 'AcmeFailed' : 'Obtaining',
    message: expires
      ? `the certificate for ${name} expired on ${dateOf(expires)}`
      : `${node} has no certificate for ${name} yet`,
    fix: expires || error ? `Publish the DNS record ${dns}, and let the ACME server reach port 80 or 443.` : undefined,
    detail: error ? [error] : undefined,
  };
}
