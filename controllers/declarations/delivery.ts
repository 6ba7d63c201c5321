import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { declarations, deliveries, type Delivery, type Merged } from '../../resources/records/declaration.ts';
import { type Report, reports } from '../../resources/records/link.ts';
import { zones } from '../../resources/records/network.ts';
import { names } from '../../resources/records/node.ts';
import { conditionOf } from '../../resources/sdk/shape-status.ts';
import { type Context, sameKey, type Stage, type Step } from '../../resources/sdk/stage.ts';

export const deliveryStage: Stage<Delivery> = {
  writes: deliveries,
  reads: [declarations, reports],
  sources: [sameKey(declarations)],
  reconcile,
};

function reconcile(node: string, { view }: Context<Delivery>): Step<Delivery> {
  const merged = view.get(declarations, node);
  if (!merged) return 'gone';
  const report = view.get(reports, node);
  const confirmed = merged.declaration.removals
    .filter(({ id, token }) => report?.shapes[id]?.digest === token && report.shapes[id].state === 'removed')
    .map(({ token }) => token);
  const held = view.document(declarations, node)?.holds;
  return {
    value: { conflicts: merged.conflicts, settled: [...merged.moot, ...confirmed] },
    conditions: [
      held
        ? notReady('Held', `nothing is sent to ${node}`, { waitsFor: { type: declarations.name, key: node } })
        : readBack(node, merged, report),
    ],
  };
}

function readBack(node: string, { declaration, owners }: Merged, report: Report | undefined): Condition {
  if (report?.refusal) {
    return notReady('Refused', `${node} refused its declaration, and keeps running what it has: ${report.refusal}`, {
      fix: 'Run the same release of Meshwright on the node as on the control plane.',
    });
  }
  for (const { id, digest } of declaration.shapes) {
    if (!owners[id]?.some((owner) => [names, zones].some(({ name }) => owner.startsWith(`${name}/`)))) continue;
    const seen = report?.shapes[id];
    if (seen?.digest !== digest) return conditionOf(node, id, { state: 'pending' });
    if (seen.state !== 'ready') return conditionOf(node, id, seen);
  }
  return ready('ReadBack', `${node} has the mesh's names`);
}
