import { checkIds } from '../../resources/checks.ts';
import { scriptFile } from '../../resources/node-scripts.ts';
import type { Node } from '../../resources/records/node.ts';
import type { View } from '../../resources/sdk/stage.ts';
import type { Shape } from '../../resources/shapes/shape.ts';

/** What `mesh doctor` calls on a node. */
export function probeShapes(view: View, { facts }: Node, mesh: string): Shape[] {
  const file = scriptFile(view, facts, 'probe');
  const { path } = file;
  const action: Shape = {
    id: checkIds.probe,
    type: 'action',
    command: [path],
    env: { MESH_ID: mesh },
    when: { called: true },
    timeout: 120_000,
    undo: [path, 'forget'],
    needs: [{ id: file.id }],
  };
  return [file, action];
}
