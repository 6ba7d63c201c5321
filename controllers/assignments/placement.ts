import { ready } from '../../resources/sdk/conditions.ts';
import type { AssignmentSpec } from '../../resources/kinds/index.ts';
import { type Placement, placements } from '../../resources/records/instance.ts';
import { type Node, nodes } from '../../resources/records/node.ts';
import { resources, wanted } from '../../resources/records/resource.ts';
import { selects } from '../../resources/selectors.ts';
import { type Context, sameKey, type Stage, type Step, type View } from '../../resources/sdk/stage.ts';
import { isObstacle } from './verdict.ts';
import { resolveAssignment } from './resolve.ts';

export const placementStage: Stage<Placement> = {
  writes: placements,
  reads: [resources.Assignment, resources.Module, resources.Seat, resources.Node, nodes],
  sources: [sameKey(resources.Assignment)],
  reconcile,
};

function reconcile(name: string, { view }: Context<Placement>): Step<Placement> {
  const assignment = wanted(view, 'Assignment', name);
  const resolved = resolveAssignment(view, name);
  if (!assignment || !resolved) return 'gone';
  const { spec, generation } = assignment;
  const placed = spec.node
    ? [spec.node]
    : view.derive(labelled).flatMap((node) => (isFor(spec, node.name, node) ? [node.name] : []));
  const fine =
    placed.length > 0
      ? ready('Placed', `${name} is for ${placed.length === 1 ? placed[0] : `${placed.length} nodes`}`)
      : ready('NoNodes', `${name} selects no node`);
  return {
    value: { nodes: placed },
    conditions: [{ ...(isObstacle(resolved) ? resolved.condition : fine), observedGeneration: generation }],
  };
}

type Selectable = Pick<Node, 'name' | 'labels' | 'leaving'>;

/** An assignment is for the node that it names even when there is none, so that it can be refused there. */
export function isFor(spec: AssignmentSpec, name: string, node: Selectable | undefined): boolean {
  if (node?.leaving) return false;
  return spec.nodes ? node !== undefined && selects(spec.nodes, node.labels) : spec.node === name;
}

function labelled(view: View): Selectable[] {
  return view.list(nodes).map(({ value: { name, labels, leaving } }) => ({ name, labels, leaving }));
}
