// `npx tsx test/runtime/cli/install/pin.ts` writes resources/substrate.lock afresh.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';

export const lockPath = fileURLToPath(new URL('../../../../resources/substrate.lock', import.meta.url));
export const systems = { debian: 'systemd', arch: 'systemd', alpine: 'openrc' };

/** What the real controllers add to a node's declaration for the module `control-plane`, with its content in place. */
export async function declaredFor(family, env) {
  const profiles = { hub: { os: { family, id: family }, serviceManager: systems[family] } };
  const mesh = await memoryMesh({ 'hub.yaml': resource('Node', 'hub') }, { profiles });
  const before = new Set(mesh.shapes('hub').map(({ id }) => id));
  await mesh.save({
    'plane.yaml': resource('Assignment', 'control-plane', { module: 'control-plane', node: 'hub', env }),
  });
  const shapes = mesh.shapes('hub').filter(({ id }) => !before.has(id));
  const inPlace = ({ digest, ...shape }) => (shape.content ? { ...shape, content: mesh.text(shape.content) } : shape);
  return JSON.parse(JSON.stringify(shapes.map(inPlace)));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const bundles = {};
  for (const family of Object.keys(systems))
    bundles[family] = await declaredFor(family, { STORE: '', STATE: '', PROGRAM: '' });
  writeFileSync(lockPath, `${JSON.stringify({ format: 1, bundles }, null, 2)}\n`);
}
