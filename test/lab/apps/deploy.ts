import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseDocument } from 'yaml';
import { resource } from '../../support/memory-mesh.ts';
import { project } from '../cache.ts';
import type { Machine } from '../lab.ts';
import { folders, type Mesh } from '../mesh.ts';
import type { App } from './apps.ts';

export async function loadImages(machine: Machine, apps: App[]): Promise<void> {
  for (const name of apps.flatMap(({ images }) => images)) await machine.loadImage(name);
}

/** Imports the app's Compose file for a node, and adds a Route of the app's name. Gives what the import printed. */
export async function importApp(mesh: Mesh, { name, web }: App, node: string): Promise<string> {
  const folder = `/srv/compose/${name}`;
  cpSync(join(project, 'fixtures/apps', name), join(mesh.machine.root, folder), { recursive: true });
  const { stdout, stderr } = await mesh.cli('import', 'compose', folder, '--node', node, '--out', folders.MESH_STORE);
  const { endpoints } = parse(readFileSync(join(mesh.store, `modules/${name}/module.yaml`), 'utf8')).spec;
  const endpoint = Object.keys(endpoints).find(
    (key) => endpoints[key].container === web.container && endpoints[key].port === web.port,
  );
  await mesh.save({ [`routes/${name}.yaml`]: resource('Route', name, { to: { assignment: name, endpoint } }) });
  return `${stdout}\n${stderr}`;
}

/** Sets a field under `spec` in the assignment that the import wrote. */
export function setInAssignment(mesh: Mesh, { name }: App, path: string[], value: unknown): Promise<void> {
  const file = `assignments/${name}.yaml`;
  const document = parseDocument(readFileSync(join(mesh.store, file), 'utf8'));
  document.setIn(['spec', ...path], value);
  return mesh.save({ [file]: String(document) });
}
