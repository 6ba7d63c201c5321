import { deliveries } from './records/declaration.ts';
import type { Operation } from './sdk/record.ts';
import { reportOf } from './sdk/shape-status.ts';
import type { View } from './sdk/stage.ts';

/** Whether a shape is among a record's operations: ensured, or being removed and not yet seen to be gone. */
export function mayExist(view: View, node: string, operations: Operation[], id: string): boolean {
  // Read in any case, so that a stage that drops the shape now runs again when the host has removed it.
  const report = reportOf(view, node, id);
  const operation = operations.find((it) => it.node === node && (it.op === 'ensure' ? it.shape.id : it.id) === id);
  if (operation?.op !== 'remove') return operation !== undefined;
  const settled = view.get(deliveries, node)?.settled ?? [];
  return !(report?.state === 'removed' && report.digest === operation.token) && !settled.includes(operation.token);
}
