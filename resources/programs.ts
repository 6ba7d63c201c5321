// How a module's executables are named, placed and run.
import { hostPaths } from './paths.ts';
import { containerRole } from './names.ts';
import type { Access } from './records/install.ts';
import type { Release } from './records/release.ts';
import { shapeId } from './shapes/id.ts';
import type { ActionShape, ActionTrigger, DirectoryShape } from './shapes/shape.ts';
import type { Text } from './shapes/text.ts';

/** Where a container that runs the module's executables finds them. */
export const MODULE_MOUNT = '/.mesh/module';

export function moduleDirectory(id: string): DirectoryShape {
  const path = hostPaths.module(id);
  return { id: shapeId.directory(path), type: 'directory', path, mode: '0755' };
}

export function programPath(id: string, path: string): string {
  return `${hostPaths.module(id)}/${path}`;
}

/** `path` is as in the module's folder: `jobs/gc`. */
export function programActionId(id: string, path: string): string {
  return shapeId.action(`${id}/${path}`);
}

export function daemonName(id: string): string {
  return `mesh-daemon-${id}`;
}

/** What a program on the machine gets. One in a container has that container's view instead. */
export function machineEnv({ id, env }: Release): Record<string, Text> {
  return { ...env, MESH_ID: id, MESH_MODULE: hostPaths.module(id), MESH_DATA: hostPaths.dataOf(id) };
}

export function programAction(
  release: Release,
  path: string,
  when: ActionTrigger,
  { container, timeout }: { container?: string; timeout?: number } = {},
): ActionShape {
  const { id } = release;
  const place = container
    ? { command: [`${MODULE_MOUNT}/${path}`], env: { MESH_ID: id }, in: { role: containerRole(id, container) } }
    : { command: [programPath(id, path)], env: machineEnv(release) };
  const needs = [{ id: shapeId.file(programPath(id, path)) }];
  return { id: programActionId(id, path), type: 'action', ...place, timeout, when, needs };
}

/** One step of a provider's provisioner, for one consumer. It runs once for each `key`. */
export function provisionerAction(
  provider: Release,
  step: 'grant' | 'revoke' | 'purge',
  access: Access,
  key: string,
): ActionShape {
  const action = programAction(provider, `provisioner/${step}`, { once: true, key }, provider.programs?.provisioner);
  return {
    ...action,
    // Granting and revoking are one shape, so that they never run side by side.
    id: programActionId(provider.id, `${step === 'purge' ? step : 'access'}/${access.user}`),
    env: {
      ...action.env,
      MESH_PROVISION: access.provision,
      MESH_CONSUMER: access.consumer,
      MESH_DATABASE: access.database,
      MESH_USER: access.user,
      MESH_PASSWORD: access.password,
    },
  };
}
