import { certificates, issuanceKey, issuances } from '../../../../resources/records/authority.ts';
import { proxies } from '../../../../resources/records/proxy.ts';
import { type Route, type RouteName, routes } from '../../../../resources/records/route.ts';
import { upstreams } from '../../../../resources/records/upstream.ts';
import type { Records } from '../records.ts';
import { routeKeysOf } from '../parts.ts';
import type { Status } from '../status.ts';
import { expiry, some } from '../../../platform/words.ts';
import type { Text } from '../../../../resources/sdk/kind.ts';
import type { Block } from '../../../protocol/api/description.ts';
import { dnsRow } from '../../../protocol/api/wording.ts';
import { atMost, type Page, section, sentences, table, toned } from './blocks.ts';
import { statesOf } from './shapes.ts';

export function routePage(records: Records, { name, chains }: Status): Page {
  const found = routeKeysOf(records, name).flatMap((key) => {
    const route = records.value(routes, key);
    return route && route.names.length > 0 ? [{ key, route }] : [];
  });
  const all = (pick: (route: Route) => string | undefined): string =>
    some([...new Set(found.flatMap(({ route }) => pick(route) ?? []))]);
  const names = new Map(
    found.flatMap(({ route }) =>
      route.names.map((it) => [it.name, [it.name, `answered by ${it.node}`, certificateOf(records, route, it)]]),
    ),
  );
  const dns = new Map(found.flatMap(({ route }) => route.dns.map((it) => [`${it.name} ${it.node}`, dnsRow(it)])));
  return {
    facts: {
      'Asked for by': all(({ from }) => `${from.kind} ${from.name}`),
      States: chains.length === 1 && statesOf(chains.flat()),
      Reach: all(({ reach }) => reach),
      'Internal name': all(({ internal }) => internal),
      'Public name': all((route) => route.public),
      'Serving node': all(({ serving }) => serving),
    },
    body: [
      ...section('Names', atMost(table([...names.values()]), 20)),
      ...found
        .slice(0, 10)
        .flatMap(({ key, route }) =>
          section(found.length > 1 ? `The way to ${key}` : 'The way of a request', hopBlocks(records, key, route)),
        ),
      ...section('Public DNS records needed', table([...dns.values()])),
    ],
    next: [
      ...new Set(
        found.flatMap(({ route: { target } }) =>
          'instance' in target ? [`mesh describe assignment ${target.instance.split('.')[0]}`] : [],
        ),
      ),
    ],
  };
}

function certificateOf(records: Records, route: Route, { name, node, internal }: RouteName): Text {
  if (route.unserved) return toned('warn', 'not served');
  const issuance = records.value(issuances, issuanceKey(node, name));
  const [source, expires] = internal
    ? ["the mesh's authority", records.value(certificates, node)?.internal.expires]
    : route.certificate
      ? [`the Secret ${route.certificate.secret}`, route.certificate.expires]
      : [issuance?.issuer ?? 'ACME', issuance?.expires];
  if (expires === undefined) return toned('warn', `no certificate from ${source} yet`);
  const text = `certificate from ${source}, ${expiry(expires)}`;
  return expires > Date.now() ? text : toned('bad', text);
}

function hopBlocks(records: Records, key: string, { hops, node, target, unserved }: Route): Block[] {
  if (unserved) return sentences([[toned('warn', `Nothing serves it: ${unserved}`)]]);
  const loaded = (name: string): Text => {
    const entry = records.value(proxies, name)?.routes[key];
    return entry?.refusal
      ? toned('bad', 'refused')
      : entry?.loaded
        ? toned('good', 'loaded')
        : toned('warn', 'not loaded');
  };
  const dials = records.value(upstreams, key)?.dials ?? [];
  const behind =
    'instance' in target ? `endpoint ${target.endpoint} of ${target.instance}` : `port ${target.port} of ${node}`;
  return table([
    ...hops.map(({ from, over, address, port }) => [
      `the proxy on ${from}`,
      loaded(from),
      `→ ${address}:${port}, by the ${over}, with the certificate pinned`,
    ]),
    [`the proxy on ${node}`, loaded(node), `→ ${dials.join(', ') || 'nothing yet'}, ${behind}`],
  ]);
}
