import { type Digest, digestOf } from '../digest.ts';
import type { Need, Shape } from './shape.ts';

/** A shape's id is its target, so two claims on one target meet under one id. */
export const shapeId = {
  file: (path: string): string => `file:${path}`,
  /** A marked block, or a set of JSON keys, in a file that is shared with others. */
  part: (path: string, name: string): string => `file:${path}#${name}`,
  directory: (path: string): string => `directory:${path}`,
  action: (name: string): string => `action:${name}`,
  package: (name: string): string => `package:${name}`,
  service: (name: string): string => `service:${name}`,
  container: (name: string): string => `container:${name}`,
};

const digests = new WeakMap<Shape, Digest>();

/** Remembered for the object, so do not change a shape once it has been handed on. */
export function shapeDigest(shape: Shape): Digest {
  let digest = digests.get(shape);
  if (!digest) digests.set(shape, (digest = digestOf(shape).slice(0, 32)));
  return digest;
}

/** Needs exactly this version of a shape. `{id}` alone needs any. */
export function needExactly(shape: Shape): Need {
  return { id: shape.id, digest: shapeDigest(shape) };
}
