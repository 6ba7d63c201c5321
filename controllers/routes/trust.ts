import { ready } from '../../resources/sdk/conditions.ts';
import { hostPaths } from '../../resources/paths.ts';
import { authorities, type Trust, trusts } from '../../resources/records/authority.ts';
import { active, instances } from '../../resources/records/instance.ts';
import { needExactly, shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape, FileShape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Stage, View } from '../../resources/sdk/stage.ts';

const BUNDLE = '/etc/ssl/certs/ca-certificates.crt';

/** Arch's store, or that of Debian and Alpine. */
const STORE = `if command -v update-ca-trust >/dev/null
then update=update-ca-trust anchor=/etc/ca-certificates/trust-source/anchors/meshwright.crt
else update=update-ca-certificates anchor=/usr/local/share/ca-certificates/meshwright.crt
fi`;

/** Debian's tool leaves the links to an anchor that has gone, and does not renew them for one that has changed. */
const REMOVE = `rm -f "$anchor"
for link in /etc/ssl/certs/*; do
  if [ -L "$link" ] && [ ! -e "$link" ]; then case $(readlink "$link") in *meshwright*) rm -f "$link" ;; esac; fi
done`;

const ADD = 'mkdir -p "${anchor%/*}"; cp "$1" "$anchor"; chmod 644 "$anchor"';

/** What the built-in `authority` module does, under the key of each of its instances. */
export const trustStage: Stage<Trust> = {
  reads: [authorities, instances],
  writes: trusts,
  operates: true,
  sources: [{ type: instances, keys: (key, view) => (anchoringNode(view, key) ? [key] : []) }],
  reconcile(key, { view }) {
    const node = anchoringNode(view, key);
    if (!node) return 'gone';
    const root = view.get(authorities, 'mesh')?.root;
    if (!root) return {};
    const shapes = anchorShapes(root);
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
function anchorShapes(root: string): [FileShape, ActionShape] {
  const path = hostPaths.etc('root.crt');
  const file: FileShape = { id: shapeId.file(path), type: 'file', form: 'whole', path, content: root };
  const lineOfSignature = root.trim().split('\n').at(-3)!;
  const action: ActionShape = {
    id: shapeId.action('authority/anchor'),
    type: 'action',
    command: ['sh', '-ec', [STORE, REMOVE, ADD, '$update'].join('\n'), 'anchor', path],
    undo: ['sh', '-ec', [STORE, REMOVE, '$update'].join('\n')],
    when: { check: ['grep', '-qF', '-e', lineOfSignature, BUNDLE], every: 15_000 },
    needs: [needExactly(file), { id: shapeId.package('ca-certificates') }],
  };
  return [file, action];
}
