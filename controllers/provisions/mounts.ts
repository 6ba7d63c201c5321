import { digestOf } from '../../resources/digest.ts';
import { hostPaths } from '../../resources/paths.ts';
import { MODULE_MOUNT, moduleDirectory } from '../../resources/programs.ts';
import type { Mount } from '../../resources/shapes/container.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { DirectoryShape, Shape } from '../../resources/shapes/shape.ts';
import { isSecret } from '../../resources/shapes/text.ts';
import type { Environment } from './environment.ts';
import { fileShape, type Rendered, rendered } from './files.ts';
import { inAssignment, own, type Subject, Trouble } from './subject.ts';

/** What one container mounts, and the shapes that put it there. `extra` is mounted as its config is. */
export function mountsOf(
  environment: Environment,
  name: string,
  extra: Rendered[],
): { mounts: Mount[]; prerequisites: Shape[] } {
  const { subject } = environment;
  const container = subject.module.spec.containers[name]!;
  const mounts: Mount[] = container.volumes.map(({ source, target, readOnly }) => ({
    source,
    target,
    readOnly: readOnly || undefined,
  }));
  const prerequisites = new Map<string, Shape>();
  const mount = (shape: Shape & { path: string }, how: Omit<Mount, 'source'>): void => {
    prerequisites.set(shape.id, shape);
    mounts.push({ source: shape.path, ...how });
  };
  for (const [data, { path, readOnly }] of Object.entries(container.data)) {
    mount(dataDirectory(subject, data), { target: path, readOnly: readOnly || undefined, data: true });
  }
  const config = [...configOf(environment, name), ...extra];
  // A folder for each version: the old container keeps its files while the new one starts.
  const folder = hostPaths.config(subject.id, name, digestOf(config).slice(0, 12));
  if (config.some(({ content }) => isSecret(content))) {
    // Whatever mode the container needs the file to have, no other user of the machine gets to it.
    prerequisites.set(folder, { id: shapeId.directory(folder), type: 'directory', path: folder, mode: '0700' });
  }
  for (const file of config) mount(fileShape(folder, file), { target: `/${file.target}`, readOnly: true });
  if (runsPrograms(subject, name)) mount(moduleDirectory(subject.id), { target: MODULE_MOUNT, readOnly: true });
  return { mounts, prerequisites: [...prerequisites.values()] };
}

function configOf(environment: Environment, name: string): Rendered[] {
  const { spec, features } = environment.subject.module;
  return (own(features.config, name) ?? []).map((path) => {
    const file = rendered(environment, `config/${name}`, path);
    const { mode = file.mode, owner } = own(spec.config, `${name}/${file.target}`) ?? {};
    return { ...file, mode, owner: owner ?? (mode.endsWith('0') ? numeric(spec.containers[name]!.user) : undefined) };
  });
}

function dataDirectory(subject: Subject, name: string): DirectoryShape {
  const hostPath = own(subject.data, name)?.hostPath;
  if (hostPath && `${hostPath}/`.startsWith(`${hostPaths.dataOf(subject.id)}/`)) {
    throw new Trouble(
      'BadHostPath',
      `The hostPath ${hostPath} lies in the folder that a purge of ${subject.id} deletes.`,
      {
        fix: 'Move it elsewhere, or leave out the hostPath.',
        at: inAssignment(subject, 'data', name, 'hostPath'),
      },
    );
  }
  if (hostPath)
    return { id: shapeId.directory(hostPath), type: 'directory', path: hostPath, existing: true, keep: true };
  const users = Object.values(subject.module.spec.containers).filter(({ data }) => Object.hasOwn(data, name));
  const writers = users.filter(({ data }) => !data[name]!.readOnly);
  const owner = [...users.map(({ data }) => data[name]!.owner), ...writers.map(({ user }) => numeric(user))].find(
    Boolean,
  );
  const path = hostPaths.data(subject.id, name);
  return { id: shapeId.directory(path), type: 'directory', path, mode: '0755', owner, initial: true, keep: true };
}

/** A name in an image means nothing on the machine. */
function numeric(user: string | undefined): string | undefined {
  return user && /^\d+(:\d+)?$/.test(user) ? user : undefined;
}

/** A migration has a temporary container, which is given the mount then. */
function runsPrograms({ module: { spec } }: Subject, name: string): boolean {
  return [...Object.values(spec.jobs), ...Object.values(spec.capabilities), spec.provisioner].some(
    (it) => it.container === name,
  );
}
