import { understands } from '../../resources/capability.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { authorities, issuanceKey, issuances } from '../../resources/records/authority.ts';
import { nodes } from '../../resources/records/node.ts';
import type { Route, RouteName } from '../../resources/records/route.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { shapeStatus, type ShapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { escapeUrl } from './caddy/handlers.ts';

/** One name of a route, as the node that serves it asks for it. */
export interface RouteProbe extends RouteName {
  url: string;
  shape: ActionShape;
}

/**
 * The first name at each serving node is asked all the way to the app, and the others for their certificates. The
 * instances that share a name declare equal shapes, so it is asked once however many they are.
 */
export function probesOf(view: View, route: Route): RouteProbe[] {
  const names = route.names.filter((it) => view.derive(canProbe, it.node) && isCertified(view, route, it));
  return names.map((it) => {
    const { name, node, internal } = it;
    const isFirst = names.find((other) => other.node === node) === it;
    const path = isFirst ? escapeUrl(route.healthPath ?? '/').replace(/[^!-~]+/gu, encodeURI) : undefined;
    const root = internal ? view.get(authorities, 'mesh')?.root : undefined;
    const probe = { https: { address: '127.0.0.1', port: 443, name, path, root } };
    const id = shapeId.action(`proxy/ask/${name}${path ?? ''}`);
    return { ...it, url: `https://${name}${path ?? ''}`, shape: { id, type: 'action', command: [], when: { probe } } };
  });
}

/** Why a client would get no answer, or that this is not known yet. */
export function unanswered(view: View, route: Route, probes: RouteProbe[], dial: string): Condition | undefined {
  const all = probes.map((probe) => ({ probe, seen: shapeStatus(view, probe.node, probe.shape) }));
  const open = all.filter(({ seen }) => seen.state !== 'ready');
  const worst = open.find(({ seen }) => seen.state === 'failed' || seen.state === 'refused') ?? open[0];
  if (!worst) return undefined;
  const { probe, seen } = worst;
  const shape = { node: probe.node, id: probe.shape.id };
  if (seen.state !== 'failed' && seen.state !== 'refused')
    return notReady('Asking', `${probe.url} has not answered ${probe.node} yet`, { shape });
  const way = seen.reason === 'BadCertificate' ? '' : `. ${wayOf(route, probe, dial)}`;
  return notReady(seen.reason ?? 'NoAnswer', `${probe.url} fails on ${probe.node}: ${seen.message}${way}`, {
    shape,
    fix: seen.fix ?? fixOf(route, probe, seen, dial),
  });
}

export function canProbe(view: View, node: string): boolean {
  return understands(view.get(nodes, node)?.facts);
}

/** A first certificate from an ACME server may wait for somebody else's DNS record, and holds nothing up. */
function isCertified(view: View, route: Route, { name, node, internal }: RouteName): boolean {
  return (
    internal || route.certificate !== undefined || view.get(issuances, issuanceKey(node, name))?.expires !== undefined
  );
}

function wayOf({ hops, node, target }: Route, probe: RouteProbe, dial: string): string {
  const hop = hops.find(({ from }) => from === probe.node);
  const relay = hop ? `${hop.over === 'overlay' ? 'through the tunnel ' : ''}to the proxy on ${node}, and on ` : '';
  return `It goes ${relay}to ${'instance' in target ? `${target.instance} at ${dial}` : `port ${target.port} of ${node}`}`;
}

function fixOf(route: Route, { name, node, internal }: RouteProbe, { reason }: ShapeStatus, dial: string): string {
  const { certificate, hops, target } = route;
  if (reason === 'BadCertificate') {
    if (internal) return `Check the clock of ${node}. If it is right, restart the service mesh-proxy there.`;
    return certificate
      ? `Replace it: \`cat fullchain.pem key.pem | mesh secret set ${certificate.secret}\`.`
      : `See that the DNS record of ${name} leads to ${node}, and that the ACME server reaches port 80 or 443.`;
  }
  const app =
    'instance' in target
      ? `\`mesh logs ${target.instance.split('.')[0]}\` may say why the app does not answer.`
      : `See that something serves HTTP at ${dial} on ${route.node}.`;
  return hops.some(({ from }) => from === node)
    ? `${app} \`mesh doctor ${node}\` tries the way between the nodes.`
    : app;
}
