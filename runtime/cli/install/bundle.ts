// substrate.lock: the shapes that install a control plane. They are those that the controllers declare for
// the module `control-plane`, under the same ids, so the mesh takes them over without a restart.
import { type Declaration, DECLARATION_VERSION } from '../../../resources/declaration.ts';
import { type PackageChoice, packageNames } from '../../../resources/packages.ts';
import type { MachineFacts } from '../../../resources/profile.ts';
import { shapeDigest, shapeId } from '../../../resources/shapes/id.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import { productFile } from '../../packaging/product.ts';

interface Lock {
  format: 2;
  /** As the module gives them. The service needs them all. */
  packages: PackageChoice[];
  /** All but the packages, which is the same on every OS. */
  shapes: Shape[];
}

/** `env` is that of the module's assignment. */
export function bundleFor(
  os: MachineFacts['os'],
  env: Record<string, string>,
  mesh: string,
  node: string,
): Declaration {
  const lock = JSON.parse(productFile('dist/substrate.lock').toString()) as Lock;
  const packages = packageNames(lock.packages, os, true).map((name): Shape => ({
    id: shapeId.package(name),
    type: 'package',
    name,
  }));
  const complete = (shape: Shape): Shape => {
    if (shape.type !== 'service' || !shape.run) return shape;
    const needs = [...(shape.needs ?? []), ...packages.map(({ id }) => ({ id }))];
    return { ...shape, run: { ...shape.run, env: { ...shape.run.env, ...env } }, needs };
  };
  const shapes = [...packages, ...lock.shapes.map(complete)].map((shape) => ({ ...shape, digest: shapeDigest(shape) }));
  return { version: DECLARATION_VERSION, mesh, node, serial: 0, shapes, removals: [], reserved: [] };
}
