import { isIP } from 'node:net';
import { digestOf } from '../../resources/digest.ts';
import { certificates } from '../../resources/records/authority.ts';
import { nodes, settingsOf } from '../../resources/records/node.ts';
import type { ProxyPort } from '../../resources/records/proxy.ts';
import type { Entry } from '../../resources/sdk/record.ts';
import { poolOf, type Route, routesByProxy } from '../../resources/records/route.ts';
import type { View } from '../../resources/sdk/stage.ts';
import type { Layout, Site } from './caddy/config.ts';
import { allOnOverlay, callersOf } from './callers.ts';
import { DEFAULT_RELAY_PORT } from './compose.ts';

export interface Plan {
  layout: Layout;
  ports: ProxyPort[];
  /** By route key: a digest of what this proxy does for it, or the taken port that keeps it from doing anything. */
  routes: Record<string, { digest: string; needsPort?: number }>;
  /** By Secret. */
  ownCertificates: Record<string, string>;
}

/** What one node's proxy does, given the ports that it cannot have. */
export function planFor(view: View, node: string, taken: number[]): Plan {
  const relayPort = view.get(nodes, node)?.spec.ingress.port ?? DEFAULT_RELAY_PORT;
  const all = view.find(routesByProxy, node);
  const fronted = all.filter(({ value }) => value.names.some((name) => name.node === node));
  const pools = poolsByName(node, taken.includes(443) ? [] : fronted);
  // One handler has one transport, so an instance here that shares a name with relays is reached as they are.
  const looped = new Set(pools.flatMap(({ members }) => (members.length > 1 ? members.map(({ key }) => key) : [])));
  const relayed = all.filter(({ key, value }) => value.node === node && (value.hops.length > 0 || looped.has(key)));
  const canRelay = !taken.includes(relayPort) && !(pools.length > 0 && (relayPort === 443 || relayPort === 80));

  const routes: Plan['routes'] = {};
  for (const { key, value } of all) routes[key] = { digest: digestOf(value).slice(0, 12) };
  if (taken.includes(443)) for (const { key } of fronted) routes[key]!.needsPort = 443;
  if (!canRelay) for (const { key } of relayed) routes[key]!.needsPort = relayPort;

  const sites = pools.flatMap(({ names, members }) => {
    const reachable = members.filter(({ key }) => routes[key]!.needsPort === undefined);
    return reachable.length > 0 ? [siteOf(view, node, relayPort, names, reachable, members.length > 1)] : [];
  });
  const served = fronted.filter(({ key }) => routes[key]!.needsPort === undefined).map(({ value }) => value);
  const { acmeNames, ownCertificates } = publicCertificates(node, served);
  const http = sites.length > 0 && !taken.includes(80);
  const from = widestReach(view, node, served, acmeNames);
  const ports: ProxyPort[] = [
    ...(http ? [{ port: 80, from }] : []),
    ...(sites.length > 0 ? [{ port: 443, from }] : []),
  ];
  const relaying = canRelay ? relayOf(view, node, relayPort, relayed, looped) : undefined;
  const secrets = Object.keys(ownCertificates).sort();
  return {
    layout: { sites, http, acmeNames, acme: settingsOf(view).acme, secrets, relay: relaying?.relay },
    ports: relaying ? [...ports, relaying.port] : ports,
    routes,
    ownCertificates,
  };
}

function publicCertificates(node: string, served: Route[]) {
  const acmeNames = new Set<string>();
  const ownCertificates: Plan['ownCertificates'] = {};
  for (const { names, certificate } of served) {
    for (const { name } of names.filter((it) => it.node === node && !it.internal)) {
      if (certificate) ownCertificates[certificate.secret] = certificate.sealed;
      else acmeNames.add(name);
    }
  }
  return { acmeNames: [...acmeNames].sort(), ownCertificates };
}

/** An ACME server, and a node that is not on the overlay, call from outside. */
function widestReach(view: View, node: string, served: Route[], acmeNames: string[]): ProxyPort['from'] {
  const reaches = served.map(({ reach }) => reach);
  if (reaches.includes('public') || acmeNames.length > 0) return 'public';
  if (served.length > 0 && !allOnOverlay(view, node)) return 'public';
  return reaches.includes('lan') ? 'lan' : 'mesh';
}

function relayOf(view: View, node: string, port: number, relayed: Entry<Route>[], looped: Set<string>) {
  const hops = relayed.flatMap(({ value }) => value.hops);
  const callers = new Set(hops.map(({ from }) => from));
  if (relayed.some(({ key }) => looped.has(key))) callers.add(node);
  const fronts = [...callers].sort().flatMap((front) => view.get(certificates, front)?.relay.pem ?? []);
  if (fronts.length === 0) return undefined;
  const from = hops.length === 0 ? 'machine' : hops.every(({ over }) => over === 'overlay') ? 'mesh' : 'public';
  const relay: Layout['relay'] = {
    // Every address, because the tunnel's may not exist yet when Caddy starts.
    listen: `${from === 'machine' ? '127.0.0.1' : ''}:${port}`,
    fronts,
    routes: relayed.map(({ key, value }) => ({ route: key, pool: poolOf(value), healthPath: value.healthPath })),
  };
  return { relay, port: { port, from } satisfies ProxyPort };
}

/** The names that a node answers for, grouped by the routes that share them. */
function poolsByName(node: string, routes: Entry<Route>[]): { names: string[]; members: Entry<Route>[] }[] {
  const byName = new Map<string, Entry<Route>[]>();
  for (const route of routes) {
    for (const { name } of route.value.names.filter((it) => it.node === node)) {
      const members = byName.get(name) ?? [];
      byName.set(name, members);
      // Two pools have one name only for the moment in which it passes from one to the other.
      if (!members[0] || poolOf(members[0].value) === poolOf(route.value)) members.push(route);
    }
  }
  const pools = new Map<string, { names: string[]; members: Entry<Route>[] }>();
  for (const [name, all] of byName) {
    const staying = all.filter(({ value }) => !value.retiring);
    const members = staying.length > 0 ? staying : all;
    const signature = members.map(({ key }) => key).join(' ');
    pools.set(signature, { names: [...(pools.get(signature)?.names ?? []), name], members });
  }
  return [...pools.values()];
}

function siteOf(
  view: View,
  node: string,
  port: number,
  names: string[],
  members: Entry<Route>[],
  shared: boolean,
): Site {
  const first = members[0]!;
  const callers = callersOf(
    view,
    node,
    members.map(({ value }) => value),
  );
  if (!shared && first.value.node === node) return { names, callers, to: { route: first.key } };
  const relays = members.flatMap(({ value }) => {
    const hop = value.hops.find(({ from }) => from === node) ?? { address: '127.0.0.1', port };
    const certificate = view.get(certificates, value.node)?.relay.pem;
    const host = isIP(hop.address) === 6 ? `[${hop.address}]` : hop.address;
    return certificate ? [{ dial: `${host}:${hop.port}`, certificate }] : [];
  });
  return { names, callers, to: { pool: poolOf(first.value), relays } };
}
