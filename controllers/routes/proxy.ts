import { machineStage } from '../../resources/sdk/machine.ts';
import { serviceNames } from '../../resources/paths.ts';
import { certificates } from '../../resources/records/authority.ts';
import { instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { proxies, type Proxy } from '../../resources/records/proxy.ts';
import { routes } from '../../resources/records/route.ts';
import { holderOf, seats } from '../../resources/records/seat.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import { reportOf, shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { proxyNodes } from './certificate.ts';
import { machine } from './machine.ts';
import { rivalsForPorts } from './ports.ts';
import { render } from './proxy-render.ts';

export const proxyStage = machineStage<Proxy>({
  reads: [settings, nodes, instances, seats, certificates, routes],
  feedback: [profiles],
  writes: proxies,
  sources: [proxyNodes],
  machine,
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
    const emitted = machine.step(
      previous?.state,
      {
        certified: rendered !== undefined,
        loaded: rendered !== undefined && seen.every((it) => it === 'ready'),
        faulty: seen.some((it) => it === 'failed' || it === 'refused' || it === 'conflict'),
      },
      // Only `certifying` is without it, and that state reads none of it.
      { view, node, rendered: rendered!, rivals, last: down ? undefined : last },
    );
    const unredirected = taken.includes('80') && rendered?.ports.some(({ port }) => port === 443);
    const message = `${rivals[80]} has port 80 on ${node}, so HTTP is not redirected and ACME uses 443 alone`;
    return {
      emitted,
      conditions: unredirected ? [{ type: 'Redirects', status: 'False', reason: 'PortTaken', message }] : [],
    };
  },
});

function isDown(view: View, node: string): boolean {
  return reportOf(view, node, shapeId.service(serviceNames.proxy))?.state === 'failed';
}
