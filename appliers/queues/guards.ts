// A directory with a data identity guards that data: whatever uses it needs that directory, without saying so.
import { hostPaths } from '../../resources/paths.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { Operation } from './target.ts';

const DIRECTORY = shapeId.directory('');

export function guarded({ kind, shape }: Operation): string[] {
  return kind === 'ensure' && shape.type === 'directory' && shape.data ? [shape.path, ...shape.data.paths] : [];
}

/** The folders in which a shape keeps data. */
export function used(shape: Shape): string[] {
  if (shape.type === 'directory') return shape.data ? [] : [shape.path];
  const needed = (shape.needs ?? []).flatMap(({ id }) => (id.startsWith(DIRECTORY) ? id.slice(DIRECTORY.length) : []));
  // What an image declares as a volume lies in the folder of the container's id.
  return shape.type === 'container' ? [...needed, hostPaths.dataOf(shape.role.split('/')[0]!)] : needed;
}

export function usesAny(shape: Shape, paths: string[]): boolean {
  return used(shape).some((path) => paths.includes(path));
}
