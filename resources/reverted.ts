import type { Condition } from './conditions.ts';
import type { Shape } from './shapes/shape.ts';
import { conditionOf, sighting } from './sighting.ts';
import type { View } from './stage.ts';

/** By trial group: what it is, and the settings that it is made from. */
const groups: Record<string, [what: string, settings: string]> = {
  filter: ['filter', "`reach` and `firewall`, and the machine's own firewall"],
  overlay: ['tunnel', "the Mesh's `network` and `overlayPort`"],
  resolver: ['resolver', "the Mesh's `upstreams`"],
  resolving: ['DNS settings', "the Mesh's `upstreams`, and what else manages DNS on the machine"],
};

/** A false `Ready` if the node has undone a change to its filter, tunnel or resolver. */
export function revertedOf(view: View, node: string, shapes: Shape[]): Condition | undefined {
  const shape = shapes.find((it) => it.trial && sighting(view, node, it).state === 'reverted');
  if (!shape?.trial) return undefined;
  const seen = sighting(view, node, shape);
  const [what, settings] = groups[shape.trial.group] ?? [shape.trial.group, 'the last edit'];
  return {
    ...conditionOf(node, shape.id, seen),
    reason: 'Reverted',
    message: `${node} undid a change to its ${what}, and keeps what it had: ${seen.message ?? 'it was not confirmed'}`,
    fix: seen.fix ?? `Look at ${settings}. \`mesh render ${node}\` shows what it was sent.`,
  };
}
