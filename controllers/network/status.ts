import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import type { Node } from '../../resources/records/node.ts';
import { holderOf } from '../../resources/records/seat.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { hiddenElsewhere, usableHub } from './members.ts';

/** Whether the topology gives this node a path to every other on the overlay. */
export function meshedOf(view: View, { name, spec }: Node): Condition {
  const meshed = (message: string): Condition => ({ type: 'Meshed', status: 'True', reason: 'HasPaths', message });
  if (spec.endpoint) return meshed('Every node on the overlay can dial it');
  const hub = view.derive(usableHub);
  if (hub) return meshed(`It reaches the nodes that it has no direct path to through ${hub}`);
  const stranger = view.derive(hiddenElsewhere, spec.site?.name ?? '').find((other) => other !== name);
  if (!stranger) return meshed('It has a direct path to every node on the overlay');
  const holder = holderOf(view, 'mesh-hub')?.node;
  const lack = holder ? `the hub ${holder} has no endpoint on the overlay` : 'nothing holds mesh-hub';
  const fix = holder
    ? `Give ${holder} an \`endpoint\` and the overlay, or put the nodes in one \`site\`.`
    : 'Assign the module `hub`, with `holds: [mesh-hub]`, to a node that has an `endpoint`.';
  return {
    ...notReady('NoPath', `${name} has no path to ${stranger}: neither has an endpoint, and ${lack}`, { fix }),
    type: 'Meshed',
  };
}

export function partialHost({ name, facts }: Node): Condition | undefined {
  if (!facts || facts.shapes.includes('service')) return undefined;
  return notReady('PartialHost', `${name} can run neither tunnel nor filter: its host manages no services`, {
    fix: `Take ${name} out of the assignments that hold mesh-overlay and mesh-filter.`,
  });
}
