import { digestOf } from '../../resources/digest.ts';
import type { ContainerSpec } from '../../resources/kinds/index.ts';
import { hostPaths } from '../../resources/paths.ts';
import { MODULE_MOUNT, moduleDirectory, programPath } from '../../resources/programs.ts';
import type { ReleasedContainer } from '../../resources/records/release.ts';
import type { DataSetup, Mount } from '../../resources/shapes/container.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { DirectoryShape, FileShape, Shape } from '../../resources/shapes/shape.ts';
import { isSecret } from '../../resources/shapes/text.ts';
import type { Environment } from './environment.ts';
import { fileShape, machineFiles, type Rendered, rendered } from './files.ts';
import { inAssignment, own, type Subject, ReleaseError } from './subject.ts';

/** What one container mounts, and the shapes that put it there. `extra` is mounted as its config is. */
export function mountsOf(
  environment: Environment,
  name: string,
  extra: Rendered[],
): { mounts: Mount[] } & Pick<ReleasedContainer, 'prerequisites' | 'data' | 'inputs'> {
  const { subject } = environment;
  const container = subject.module.spec.containers[name]!;
  const mounts: Mount[] = container.volumes.map(({ readOnly, createHostPath, ...volume }) => ({
    ...volume,
    readOnly: readOnly || undefined,
    createHostPath: createHostPath || undefined,
  }));
  const prerequisites = new Map<string, Shape>();
  const mount = (shape: Shape & { path: string }, how: Omit<Mount, 'source'>): void => {
    prerequisites.set(shape.id, shape);
    mounts.push({ source: shape.path, ...how });
  };
  const setups: Record<string, DataSetup> = {};
  for (const [data, { path, readOnly, noCopy }] of Object.entries(container.data)) {
    const directory = dataDirectory(subject, data);
    mount(directory, { target: path, readOnly: readOnly || undefined, data: true });
    const seed = subject.module.features.data?.includes(data) ? programPath(subject.id, `data/${data}`) : undefined;
    const owner = declaredOwner(subject, data);
    if (!directory.existing && (owner || noCopy || seed))
      setups[directory.path] = { owner, noCopy: noCopy || undefined, seed };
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
  const owners = Object.entries(setups).flatMap(([path, { owner }]) => (owner ? [[path, owner]] : []));
  const inputs = [...owners, ...mountedFiles(environment, container)];
  return {
    mounts,
    prerequisites: [...prerequisites.values()],
    data: Object.keys(setups).length > 0 ? setups : undefined,
    inputs: inputs.length > 0 ? digestOf(inputs).slice(0, 12) : '',
  };
}

/** The module's own files that it mounts one by one. Such a mount never sees the file that replaces it. */
function mountedFiles(environment: Environment, { volumes }: ContainerSpec): FileShape[] {
  if (volumes.length === 0) return [];
  const isMounted = (path: string): boolean => volumes.some(({ source }) => source === path);
  return machineFiles(environment).flatMap(({ yields: _yields, ...file }) => (isMounted(file.path) ? [file] : []));
}

function declaredOwner({ module }: Subject, name: string): string | undefined {
  return Object.values(module.spec.containers)
    .map(({ data }) => own(data, name)?.owner)
    .find(Boolean);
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
    throw new ReleaseError(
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
  const owner = declaredOwner(subject, name) ?? writers.map(({ user }) => numeric(user)).find(Boolean);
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
