import { certificates } from '../../resources/records/authority.ts';
import { instances } from '../../resources/records/instance.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import { type Plan, planFor } from './layout.ts';
import { canProbe } from './probes.ts';
import { type ProxyShapes, proxyShapes } from './proxy-shapes.ts';

export type Rendered = ProxyShapes & Pick<Plan, 'ports' | 'routes'>;

/** Takes the node and the ports that are taken. Derived, so that a host's report does not render it all again. */
export function render(view: View, argument: string, tools: Tools): Rendered | undefined {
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
