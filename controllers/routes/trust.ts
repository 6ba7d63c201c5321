import { ready } from '../../resources/sdk/conditions.ts';
import { scriptFile, wholeFile } from '../../resources/node-scripts.ts';
import { hostPaths } from '../../resources/paths.ts';
import { authorities, type Trust, trusts } from '../../resources/records/authority.ts';
import { active, instances } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape, FileShape, Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Stage, View } from '../../resources/sdk/stage.ts';

/** What the built-in `authority` module does, under the key of each of its instances. */
export const trustStage: Stage<Trust> = {
  reads: [authorities, nodes, instances],
  writes: trusts,
  sources: [{ type: instances, keys: (key, view) => (anchoringNode(view, key) ? [key] : []) }],
  reconcile(key, { view }) {
    const node = anchoringNode(view, key);
    if (!node) return 'gone';
    const root = view.get(authorities, 'mesh')?.root;
    if (!root) return {};
    const shapes = anchorShapes(root, scriptFile(view, view.get(nodes, node)?.facts, 'trust'));
    const trusted = ready('Trusted', `${node} trusts the mesh's root certificate`);
    return { value: { node }, shapes: { [node]: shapes }, conditions: [unready(view, node, shapes) ?? trusted] };
  },
};

function anchoringNode(view: View, key: string): string | undefined {
  const instance = view.get(instances, key);
  const admitted = active(instance);
  return admitted?.builtIn && admitted.moduleName === 'authority' && !admitted.suspend ? instance?.node : undefined;
}

/** The action makes the anchor itself, because its undoing must remove the anchor before it rebuilds the bundle. */
function anchorShapes(root: string, script: FileShape): Shape[] {
  const file = wholeFile(hostPaths.etc('root.crt'), root);
  const lineOfSignature = root.trim().split('\n').at(-3)!;
  const action: ActionShape = {
    id: shapeId.action('authority/anchor'),
    type: 'action',
    command: [script.path, 'add', file.path],
    undo: [script.path, 'remove'],
    when: { check: [script.path, 'has', lineOfSignature], every: 15_000 },
    needs: [needExactly(file), { id: script.id }, { id: shapeId.package('ca-certificates') }],
  };
  return [file, script, action];
}
