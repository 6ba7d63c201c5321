import { digestOf } from '../../resources/digest.ts';
import { programAction } from '../../resources/programs.ts';
import type { Release } from '../../resources/records/release.ts';
import type { Shape } from '../../resources/shapes/shape.ts';

/** A feature's hook, if it has one. It runs again when the feature changes, and not when the hook itself does. */
export function hook(release: Release, feature: string, moment: 'before' | 'after', needs: Shape[] = []): Shape[] {
  if (!release.programs?.features.hooks[feature]?.[moment]) return [];
  const key = digestOf(contentOf(release, feature)).slice(0, 16);
  const path = `hooks/${feature}/${moment}`;
  const action = programAction(release, path, { once: true, key });
  // With its own version in the shape, a hook that failed is tried again as soon as it has been edited.
  const env = { ...action.env, MESH_REVISION: release.programs.files[path]!.blob.slice(0, 12) };
  return needing([{ ...action, env }], needs);
}

/** A feature's shapes between its hooks. */
export function hooked(release: Release, feature: string, shapes: Shape[], needs: Shape[] = []): Shape[] {
  const before = hook(release, feature, 'before', needs);
  const own = needing(shapes, [...needs, ...before]);
  return [...before, ...own, ...hook(release, feature, 'after', [...before, ...own])];
}

/** By id alone: they arrive in one declaration, and one that is held over must not wait for a version that has gone. */
export function needing(shapes: Shape[], needs: Shape[]): Shape[] {
  if (needs.length === 0) return shapes;
  return shapes.map((shape) => ({ ...shape, needs: [...(shape.needs ?? []), ...needs.map(({ id }) => ({ id }))] }));
}

export function filesBelow({ programs }: Release, folder: string): NonNullable<Release['programs']>['files'] {
  const below = Object.entries(programs?.files ?? {}).filter(([path]) => path.startsWith(`${folder}/`));
  return Object.fromEntries(below.map(([path, file]) => [path.slice(folder.length + 1), file]));
}

function contentOf(release: Release, feature: string): unknown {
  const { programs, containers } = release;
  const scripts = filesBelow(release, feature);
  switch (feature) {
    case 'packages':
    case 'files':
      return release[feature];
    case 'containers':
      return [Object.values(containers).map(({ run, ports }) => [run, ports]), filesBelow(release, 'images')];
    case 'config':
      return Object.values(containers).map(({ prerequisites }) => prerequisites.filter(({ type }) => type === 'file'));
    case 'daemon':
      return [scripts, programs?.daemon, release.env, release.files];
    case 'jobs':
    case 'capabilities':
    case 'provisioner':
    case 'firewall':
      return [scripts, programs?.[feature]];
    default:
      return scripts;
  }
}
