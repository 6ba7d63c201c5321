import { certificates } from '../../resources/records/authority.ts';
import type { Proxy } from '../../resources/records/proxy.ts';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import type { View } from '../../resources/sdk/stage.ts';
import type { Rendered } from './proxy-render.ts';

export interface Scope {
  view: View;
  node: string;
  rendered: Rendered;
  /** By port, what else on the node has it. */
  rivals: Record<string, string>;
  /** What was last published, unless Caddy has stopped since. */
  last?: Proxy;
}

/** Caddy has the config that is declared: it has all of its ports, and every route that needs no other. */
export function allLoaded(scope: Scope): Proxy {
  const bound = scope.rendered.ports.map(({ port }) => port);
  return proxyOf(scope, bound, () => true);
}

/** Caddy goes on with the config that it had, so a route is loaded only if it was, and has not changed. */
export function lastLoaded(scope: Scope): Proxy {
  const { bound = [], routes } = scope.last ?? {};
  return proxyOf(scope, bound, (key, digest) => routes?.[key]?.digest === digest && routes[key].loaded);
}

export function awaitingCertificate({ node }: Scope): Condition {
  const waitsFor = { type: certificates.name, key: node };
  return notReady('Certifying', `the proxy on ${node} has no certificate yet`, { waitsFor });
}

export function serving({ node, rendered }: Scope): Condition {
  const count = Object.values(rendered.routes).filter(({ needsPort }) => !needsPort).length;
  return ready('Serving', `Caddy on ${node} serves ${count} route${count === 1 ? '' : 's'}`);
}

function proxyOf(
  { node, rendered, rivals }: Scope,
  bound: number[],
  isLoaded: (key: string, digest: string) => boolean,
): Proxy {
  const routes: Proxy['routes'] = {};
  for (const [key, { digest, needsPort }] of Object.entries(rendered.routes)) {
    routes[key] = needsPort
      ? { digest, loaded: false, refusal: portTaken(node, needsPort, rivals[needsPort]) }
      : { digest, loaded: isLoaded(key, digest) };
  }
  return { node, revision: rendered.revision, ports: rendered.ports, bound, routes };
}

function portTaken(node: string, port: number, rival = "the proxy's own HTTPS server"): Condition {
  const fix =
    port === 443
      ? `Free the port, or let another node serve the route: make ${node} a relay, and hold mesh-ingress elsewhere.`
      : `Free the port, or set another as \`ingress.port\` on Node ${node}.`;
  return notReady('PortTaken', `the proxy on ${node} needs port ${port}, which ${rival} has`, { fix });
}
