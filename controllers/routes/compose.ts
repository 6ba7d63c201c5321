import { isIP } from 'node:net';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { internalName } from '../../resources/names.ts';
import { type Node, nodes, type Settings, settingsOf } from '../../resources/records/node.ts';
import type { Hop, Route, RouteName } from '../../resources/records/route.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { View } from '../../resources/sdk/stage.ts';
import type { ResolvedRoute } from './spec.ts';

export const DEFAULT_RELAY_PORT = 8443;

/** The route that a spec gives if no other has its names, and what is wrong with it by itself. */
export function compose(view: View, routeSpec: ResolvedRoute): { route: Route; refusal?: Condition } {
  const mesh = settingsOf(view);
  const node = view.get(nodes, routeSpec.node)!;
  const ingress = holderOf(view, 'mesh-ingress')?.node;
  const serving = node.spec.ingress.mode === 'edge' ? node.name : (ingress ?? node.name);
  const names = namesOf(routeSpec, mesh, node, serving, ingress);
  const fronts = [...new Set(names.map((name) => name.node))].filter((front) => front !== node.name);
  const hops = fronts.map((front) => hopOf(view, front, node));
  const outer = names.filter(({ internal }) => !internal);
  const route: Route = {
    from: routeSpec.from,
    node: node.name,
    target: routeSpec.target,
    reach: routeSpec.reach,
    serving,
    internal: internalName(routeSpec.label, serving, mesh.suffix),
    public: routeSpec.reach === 'public' ? outer[0]?.name : undefined,
    names,
    hops: hops.filter((hop) => hop !== undefined),
    // An ACME server must find a private name too, before it certifies it.
    dns: routeSpec.reach === 'public' || !routeSpec.secret ? outer.map((name) => dnsRecord(view, name)) : [],
    healthPath: routeSpec.healthPath,
    unserved: whyUnserved(view, node, ingress, fronts),
  };
  const cutOff = fronts[hops.indexOf(undefined)];
  const refusal =
    badName(routeSpec, route, mesh) ??
    badReach(view, routeSpec, route) ??
    (cutOff ? noPath(routeSpec, cutOff) : undefined);
  return { route, refusal };
}

function namesOf(routeSpec: ResolvedRoute, mesh: Settings, node: Node, serving: string, ingress?: string): RouteName[] {
  if (routeSpec.reach === 'team') return [];
  const names = new Map<string, RouteName>();
  const add = (name: string, to: string, internal = false) => names.set(name, { name, node: to, internal });
  add(internalName(routeSpec.label, serving, mesh.suffix), serving, true);
  if (routeSpec.reach === 'public' && node.spec.publicDomain)
    add(`${routeSpec.label}.${node.spec.publicDomain}`, serving);
  for (const host of routeSpec.hosts) add(host, serving);
  if (routeSpec.reach === 'public' && mesh.appsDomain) add(`${routeSpec.label}.${mesh.appsDomain}`, ingress ?? serving);
  return [...names.values()];
}

function hopOf(view: View, from: string, node: Node): Hop | undefined {
  const port = node.spec.ingress.port ?? DEFAULT_RELAY_PORT;
  const { endpoint, site } = node.spec;
  if (holderOf(view, 'mesh-overlay', from) && holderOf(view, 'mesh-overlay', node.name)) {
    return { from, over: 'overlay', address: node.address, port };
  }
  if (endpoint) return { from, over: 'endpoint', address: endpoint, port };
  const together = site && view.get(nodes, from)?.spec.site?.name === site.name;
  return together ? { from, over: 'site', address: site.address.split('/')[0]!, port } : undefined;
}

function dnsRecord(view: View, { name, node }: RouteName): Route['dns'][number] {
  const value = view.get(nodes, node)?.spec.endpoint;
  const family = value ? isIP(value) : 4;
  return { name, node, type: family === 4 ? 'A' : family === 6 ? 'AAAA' : 'CNAME', value };
}

function whyUnserved(view: View, node: Node, ingress: string | undefined, fronts: string[]): string | undefined {
  const bare = [...fronts, node.name].find((name) => !holderOf(view, 'mesh-proxy', name));
  if (bare) return `nothing holds mesh-proxy on ${bare}`;
  if (!ingress && node.spec.ingress.mode !== 'edge') return `${node.name} is a relay, and nothing holds mesh-ingress`;
  return undefined;
}

function badName(routeSpec: ResolvedRoute, route: Route, { suffix }: Settings): Condition | undefined {
  for (const { name, internal } of route.names) {
    const listed = routeSpec.hosts.indexOf(name);
    const at = listed < 0 ? routeSpec.at('label') : routeSpec.at('hosts', listed);
    if (name.length > 253) {
      return notReady('BadName', `${name} is longer than the 253 characters of a DNS name`, { at, fix: 'Shorten it.' });
    }
    if (!internal && (name === suffix || name.endsWith(`.${suffix}`))) {
      const fix = `Use a domain outside .${suffix}. For another internal name, add a Route with that label.`;
      return notReady('BadName', `${name} lies below .${suffix}, where every name belongs to a node`, { at, fix });
    }
    if (!internal && (!name.includes('.') || isIP(name))) {
      return notReady('BadName', `${name} is not a full domain name`, { at, fix: 'Write it as app.example.org.' });
    }
  }
  return undefined;
}

function badReach(view: View, routeSpec: ResolvedRoute, route: Route): Condition | undefined {
  const at = routeSpec.at('reach');
  if (routeSpec.reach === 'public' && !route.public) {
    return notReady(
      'NoPublicDomain',
      `the route "${routeSpec.label}" is public, but ${route.node} has no public domain`,
      {
        at,
        fix: `Set \`publicDomain\` on Node ${route.node} or in the Mesh's \`nodeDefaults\`, or write \`reach: mesh\`.`,
      },
    );
  }
  if (routeSpec.reach !== 'lan') return undefined;
  const [own, serving] = [route.node, route.serving].map((name) => view.get(nodes, name)?.spec.site?.name);
  if (own !== undefined && own === serving) return undefined;
  const cause = own ? `${route.serving}, which serves it, is not at the site ${own}` : `${route.node} has no site`;
  return notReady('Unenforceable', `the route "${routeSpec.label}" cannot reach a lan: ${cause}`, {
    at,
    fix: `Give Node ${route.node} ${own ? '`ingress: {mode: edge}`' : 'a `site`'}, or write \`reach: mesh\`.`,
  });
}

function noPath(routeSpec: ResolvedRoute, front: string): Condition {
  const cause = `they are not both on the overlay, and ${routeSpec.node} has no endpoint`;
  return notReady('NoPath', `${front} cannot relay the route "${routeSpec.label}" to ${routeSpec.node}: ${cause}`, {
    at: routeSpec.at(),
    fix: `Assign wireguard to both, give Node ${routeSpec.node} an \`endpoint\`, or make it an edge.`,
  });
}
