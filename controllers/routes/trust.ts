import { ready } from '../../resources/conditions.ts';
import type { OsFamily } from '../../resources/profile.ts';
import { authorities, type Trust, trusts } from '../../resources/records/authority.ts';
import { active, instances } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape, FileShape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sighting.ts';
import type { Stage, View } from '../../resources/stage.ts';
import { hostPaths } from '../../resources/paths.ts';

const LOCAL = { anchor: '/usr/local/share/ca-certificates/meshwright.crt', update: 'update-ca-certificates' };
const STORES: Record<OsFamily, { anchor: string; update: string }> = {
  debian: LOCAL,
  alpine: LOCAL,
  arch: { anchor: '/etc/ca-certificates/trust-source/anchors/meshwright.crt', update: 'update-ca-trust' },
};
const BUNDLE = '/etc/ssl/certs/ca-certificates.crt';

/** What the built-in `authority` module does, under the key of each of its instances. */
export const trustStage: Stage<Trust> = {
  reads: [authorities, nodes, instances],
  writes: trusts,
  operates: true,
  sources: [{ type: instances, keys: (key, view) => (anchoringNode(view, key) ? [key] : []) }],
  reconcile(key, { view }) {
    const node = anchoringNode(view, key);
    if (!node) return 'gone';
    const root = view.get(authorities, 'mesh')?.root;
    const family = view.get(nodes, node)?.facts?.os.family;
    if (!root || !family) return {};
    const shapes = anchorShapes(root, family);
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
function anchorShapes(root: string, family: OsFamily): [FileShape, ActionShape] {
  const path = hostPaths.etc('root.crt');
  const file: FileShape = { id: shapeId.file(path), type: 'file', form: 'whole', path, content: root };
  // A system may have its family's packages and another's tools.
  const stores = [STORES[family], family === 'arch' ? LOCAL : STORES.arch];
  const inStore = (script: string): string =>
    stores.map(({ anchor, update }) => `if command -v ${update} >/dev/null; then anchor=${anchor} update=${update}; `).join('el') +
    `else echo 'neither update-ca-certificates nor update-ca-trust is installed' >&2; exit 1; fi\n${script}`;
  const signature = root.trim().split('\n').at(-3)!;
  const action: ActionShape = {
    id: shapeId.action('authority/anchor'),
    type: 'action',
    command: ['sh', '-ec', inStore('mkdir -p "${anchor%/*}"; cp "$1" "$anchor"; chmod 644 "$anchor"; rm -f /etc/ssl/certs/meshwright.pem; $update'), 'anchor', path],
    undo: ['sh', '-ec', inStore('rm -f "$anchor"; $update')],
    when: { check: ['grep', '-qF', '-e', signature, BUNDLE] },
    needs: [needExactly(file), { id: shapeId.package('ca-certificates') }],
  };
  return [file, action];
}
