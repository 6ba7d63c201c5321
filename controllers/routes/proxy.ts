import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import { serviceNames } from '../../resources/paths.ts';
import { certificates } from '../../resources/records/authority.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { proxies, type Proxy } from '../../resources/records/proxy.ts';
import { routes } from '../../resources/records/route.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import { reportOf, shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import type { Stage, Tools, View } from '../../resources/sdk/stage.ts';
import { proxyNodes } from './authority.ts';
import { planFor } from './layout.ts';
import { proxyMachine, type ProxyState } from './machine.ts';
import { rivalsForPorts } from './ports.ts';
import { canProbe } from './probes.ts';
import { proxyShapes } from './proxy-shapes.ts';

export const proxyStage: Stage<Proxy> = {
  reads: [settings, nodes, instances, seats, certificates, routes],
  feedback: [profiles],
  writes: proxies,
  operates: true,
  sources: [proxyNodes],
  machine: proxyMachine,
  reconcile(node, { view, previous }) {
    if (!holderOf(view, 'mesh-proxy', node)) return 'gone';
    const last = previous?.value;
    const down = last !== undefined && view.derive(isDown, node);
    // Whoever has a port keeps it, and while our Caddy runs, that is Caddy.
    const rivals = view.derive(rivalsForPorts, node);
    const taken = Object.keys(rivals).filter((port) => down || !last?.bound.includes(Number(port)));
    const rendered = view.derive(render, [node, ...taken].join(' '));
    const shapes = rendered ? [...rendered.files, rendered.service, rendered.load] : [];
    const seen = shapes.map((shape) => shapeStatus(view, node, shape).state);
    const state = advance<typeof proxyMachine, ProxyState>(proxyMachine, previous?.state, {
      certified: rendered !== undefined,
      loaded: rendered !== undefined && seen.every((it) => it === 'ready'),
      faulty: seen.some((it) => it === 'failed' || it === 'refused' || it === 'conflict'),
    });
    if (!rendered) {
      const waitsFor = { type: certificates.name, key: node };
      return {
        state,
        conditions: [notReady('Certifying', `the proxy on ${node} has no certificate yet`, { waitsFor })],
      };
    }
    const serving = state === 'serving';
    const value: Proxy = {
      node,
      revision: rendered.revision,
      ports: rendered.ports,
      bound: serving ? rendered.ports.map(({ port }) => port) : down ? [] : (last?.bound ?? []),
      routes: {},
    };
    for (const [key, { digest, needsPort }] of Object.entries(rendered.routes)) {
      const before = last?.routes[key];
      value.routes[key] = needsPort
        ? { digest, loaded: false, refusal: portTaken(node, needsPort, rivals[needsPort]) }
        : { digest, loaded: serving || (!down && before?.digest === digest && before.loaded) };
    }
    const count = Object.values(value.routes).filter(({ loaded }) => loaded).length;
    const conditions = [
      unready(view, node, shapes) ??
        ready('Serving', `Caddy on ${node} serves ${count} route${count === 1 ? '' : 's'}`),
    ];
    if (taken.includes('80') && rendered.ports.some(({ port }) => port === 443)) {
      const message = `${rivals[80]} has port 80 on ${node}, so HTTP is not redirected and ACME uses 443 alone`;
      conditions.push({ type: 'Redirects', status: 'False', reason: 'PortTaken', message });
    }
    return { value, state, shapes: { [node]: shapes }, conditions };
  },
};

/** Takes the node and the ports that are taken. Derived, so that a host's report does not render it all again. */
function render(view: View, argument: string, tools: Tools) {
  const [node = '', ...taken] = argument.split(' ');
  const own = view.get(certificates, node);
  if (!own) return undefined;
  const plan = planFor(view, node, taken.map(Number));
  const module = view.get(instances, holderOf(view, 'mesh-proxy', node)?.instance ?? '')?.admitted?.module;
  const program = module?.spec.packages.includes('caddy') ? [{ id: shapeId.package('caddy') }] : [];
  return {
    ...proxyShapes(plan, own, program, view.derive(canProbe, node), tools),
    ports: plan.ports,
    routes: plan.routes,
  };
}

function isDown(view: View, node: string): boolean {
  return reportOf(view, node, shapeId.service(serviceNames.proxy))?.state === 'failed';
}

function portTaken(node: string, port: number, rival = "the proxy's own HTTPS server"): Condition {
  const fix =
    port === 443
      ? `Free the port, or let another node serve the route: make ${node} a relay, and hold mesh-ingress elsewhere.`
      : `Free the port, or set another as \`ingress.port\` on Node ${node}.`;
  return notReady('PortTaken', `the proxy on ${node} needs port ${port}, which ${rival} has`, { fix });
}
