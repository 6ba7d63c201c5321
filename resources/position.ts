import { posix } from 'node:path';
import type { FieldRef } from './sdk/conditions.ts';
import { type Position, positionOf, type Resource } from './records/resource.ts';

/** Where a condition's `at` is in the store, given the resource that it names. */
export function positionAt(resource: Resource, { path, file, line = 1, column = 1 }: FieldRef): Position {
  return file === undefined
    ? positionOf(resource, path)
    : { file: posix.join(posix.dirname(resource.file), file), line, column };
}
