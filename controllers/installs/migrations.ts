import { containerRole } from '../../resources/names.ts';
import { hostPaths } from '../../resources/paths.ts';
import { MODULE_MOUNT, programAction } from '../../resources/programs.ts';
import type { MigrationLog, Migration } from '../../resources/records/install.ts';
import type { Release } from '../../resources/records/release.ts';
import type { TemporaryRun } from '../../resources/shapes/container.ts';
import type { ActionShape, Shape } from '../../resources/shapes/shape.ts';
import { targetOf, variantOf } from './frozen.ts';

/** All of a release's, in order: those of its provisions, then those of its own state. */
export function migrationsOf(release: Release, epoch: number): Migration[] {
  const { programs } = release;
  if (!programs) return [];
  const inFolder = (folder: string, names: string[], target: string): Migration[] =>
    names
      .map((name) => `${folder}/${name}`)
      .map((path) => ({ target, path, digest: programs.files[path]!.blob, variant: variantOf(release), epoch }));
  const provisioned = Object.entries(programs.features.provisionMigrations).flatMap(([provision, names]) =>
    inFolder(`migrations/${provision}`, names, targetOf(release, provision)),
  );
  return [...provisioned, ...inFolder('migrations', programs.features.migrations, targetOf(release))];
}

export function hasRun({ ran }: MigrationLog, { target, path }: Pick<Migration, 'target' | 'path'>): boolean {
  return ran.some((it) => it.target === target && it.path === path);
}

export function isLocal({ target }: Migration): boolean {
  return !target.includes('/');
}

/** The action comes last, after what its temporary container mounts. A host that is too old for it gets no `care`. */
export function migrationShapes(
  release: Release,
  migration: Migration,
  images: Record<string, string>,
  care: Pick<TemporaryRun, 'pin'> | undefined,
): Shape[] {
  const { container, timeout } = release.programs!.migrations;
  const action = programAction(
    release,
    migration.path,
    { once: true, key: onceKey(migration) },
    { container, timeout },
  );
  if (!container) return [action];
  const { run, build, prerequisites, networkOf = container, data } = release.containers[container]!;
  // The old release may still be running on the data, which a provision's migration has no business with.
  const mounts = (run.mounts ?? []).filter(
    ({ data, target }) => target !== MODULE_MOUNT && (!data || isLocal(migration)),
  );
  const mounted = prerequisites.filter(
    (shape) => 'path' in shape && mounts.some(({ source }) => `${source}/`.startsWith(`${shape.path}/`)),
  );
  const temporary: ActionShape['in'] = {
    temporary: {
      ...run,
      image: build ? images[build]! : run.image,
      command: undefined,
      entrypoint: undefined,
      labels: undefined,
      // With its aliases it would be sent the real container's callers.
      networks: release.containers[networkOf]!.run.networks?.map(({ name, internal, subnet }) => ({
        name,
        internal,
        subnet,
      })),
      ...care,
      ...(care && isLocal(migration) && { dataOf: containerRole(release.id, container), data }),
      mounts: [...mounts, { source: hostPaths.module(release.id), target: MODULE_MOUNT, readOnly: true }],
    },
  };
  return [...mounted, { ...action, in: temporary, needs: [...action.needs!, ...mounted.map(({ id }) => ({ id }))] }];
}

function onceKey({ target, epoch, digest }: Migration): string {
  return `${target}/${epoch}/${digest.slice(0, 16)}`;
}
