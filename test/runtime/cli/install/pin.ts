// `npx tsx test/runtime/cli/install/pin.ts` writes resources/substrate.lock afresh.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';

const lockPath = fileURLToPath(new URL('../../../../resources/substrate.lock', import.meta.url));

/** What the real controllers add to a node's declaration for the module `control-plane`, with its content in place. */
export async function declaredFor(os, env) {
  const profiles = { hub: { os, serviceManager: os.family === 'alpine' ? 'openrc' : 'systemd' } };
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
  const declared = await declaredFor({ family: 'debian', id: 'debian' }, { STORE: '', STATE: '', PROGRAM: '' });
  const others = (list) => list?.filter(({ id }) => !id.startsWith('package:'));
  const shapes = others(declared).map((shape) => ({ ...shape, needs: others(shape.needs) }));
  const { packages } = parse(readFileSync(join(lockPath, '../modules/control-plane/module.yaml'), 'utf8')).spec;
  writeFileSync(lockPath, `${JSON.stringify({ format: 2, packages, shapes }, null, 2)}\n`);
}
