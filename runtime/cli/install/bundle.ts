// substrate.lock: the shapes that raise a control plane. They are those that the controllers declare for
// the module `control-plane`, under the same ids, so the mesh takes them over without a restart.
import { setTimeout as pause } from 'node:timers/promises';
import { type Declaration, DECLARATION_VERSION } from '../../../resources/declaration.ts';
import { Failure } from '../../../resources/failure.ts';
import { type PackageChoice, packageNames } from '../../../resources/packages.ts';
import type { MachineFacts } from '../../../resources/profile.ts';
import { shapeDigest, shapeId } from '../../../resources/shapes/id.ts';
import type { ShapeReport } from '../../../resources/shapes/report.ts';
import type { Shape } from '../../../resources/shapes/shape.ts';
import { productFile } from '../../packaging/product.ts';
import type { HostPaths } from '../../host/paths.ts';
import { serve } from '../../host/serve.ts';
import { silentLog } from '../../platform/log/entry.ts';

interface Lock {
  format: 2;
  /** As the module gives them. The service needs them all. */
  packages: PackageChoice[];
  /** All but the packages, which is the same on every OS. */
  shapes: Shape[];
}

/** The host retries by itself, so a shape must go on failing for this long. */
const PATIENCE = 8000;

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

/** Runs this machine's host until the bundle reads back. Its inventory stays, for the host that joins. */
export async function applyBundle(paths: HostPaths, bundle: Declaration): Promise<void> {
  const { host, stop } = await serve(paths, silentLog, bundle);
  try {
    for (let failingSince = Infinity; ; await pause(200)) {
      await host.engine.rest();
      const unready = bundle.shapes.filter(({ id }) => host.engine.reports.get(id)?.state !== 'ready');
      if (unready.length === 0) return;
      failingSince = Math.min(failingSince, performance.now());
      if (performance.now() - failingSince > PATIENCE) throw notRaised(unready, host.engine.reports);
    }
  } finally {
    await stop();
  }
}

function notRaised(unready: Shape[], reports: Map<string, ShapeReport>): Failure {
  const { id } = unready.find((shape) => reports.get(shape.id)?.state !== 'waiting') ?? unready[0]!;
  const { message = 'it does not read back', fix = 'Correct that.', facts } = reports.get(id) ?? {};
  const logs = facts?.logs?.map((line) => `\n    ${line}`).join('') ?? '';
  return new Failure(
    `The control plane was not raised. ${id}: ${message}${logs}`,
    `${fix} Then run this command again.`,
  );
}
