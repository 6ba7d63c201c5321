import type { Condition } from './sdk/conditions.ts';
import type { Shape } from './shapes/shape.ts';
import { conditionOf, shapeStatus, unready } from './sdk/shape-status.ts';
import type { View } from './sdk/stage.ts';

/** By trial group: what it is, and the settings that it is made from. */
const groups: Record<string, [what: string, settings: string]> = {
  filter: ['filter', "`reach` and `firewall`, and the machine's own firewall"],
  overlay: ['tunnel', "the Mesh's `network` and `overlayPort`"],
  resolver: ['resolver', "the Mesh's `upstreams`"],
  resolving: ['DNS settings', "the Mesh's `upstreams`, and what else manages DNS on the machine"],
};

/** Like `unready`, for shapes of which some are on trial. The reason is `Reverted` where the node undid a change. */
export function unconfirmed(view: View, node: string, shapes: Shape[]): Condition | undefined {
  // A verdict is about a whole group. Once one of its shapes has changed, what the others still say is out of date.
  const isPending = (shape: Shape): boolean => shapeStatus(view, node, shape).state === 'pending';
  const changed = new Set(shapes.filter(isPending).flatMap(({ trial }) => trial?.group ?? []));
  const current = shapes.filter((shape) => !shape.trial || !changed.has(shape.trial.group) || isPending(shape));
  return revertedOf(view, node, current) ?? unready(view, node, current);
}

function revertedOf(view: View, node: string, shapes: Shape[]): Condition | undefined {
  const shape = shapes.find((it) => it.trial && shapeStatus(view, node, it).state === 'reverted');
  if (!shape?.trial) return undefined;
  const seen = shapeStatus(view, node, shape);
  const [what, settings] = groups[shape.trial.group] ?? [shape.trial.group, 'the last edit'];
  return {
    ...conditionOf(node, shape.id, seen),
    reason: 'Reverted',
    message: `${node} undid a change to its ${what}, and keeps what it had: ${seen.message ?? 'it was not confirmed'}`,
    fix: seen.fix ?? `Look at ${settings}. \`mesh render ${node}\` shows what it was sent.`,
  };
}
