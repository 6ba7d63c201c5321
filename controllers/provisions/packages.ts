import { understands } from '../../resources/capability.ts';
import { frozenRuntimePackages } from '../../resources/compat/first-release.ts';
import { packageNames, podmanServices } from '../../resources/packages.ts';
import type { MachineFacts } from '../../resources/profile.ts';
import { nodes } from '../../resources/records/node.ts';
import type { Release } from '../../resources/records/release.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { PackageShape, Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { type Subject, ReleaseError } from './subject.ts';

export function packagesOf(view: View, subject: Subject, previous: Release | undefined): Shape[] {
  const { packages } = subject.module.spec;
  if (packages.length === 0) return [];
  const facts = view.get(nodes, subject.node)?.facts;
  if (!facts)
    throw new ReleaseError('WaitingForNode', `${subject.node} has not linked.`, {
      waitsFor: { type: 'node', key: subject.node },
    });
  const names = packageNames(packages, facts.os, subject.builtIn);
  if (subject.moduleName !== 'runtime') return names.map(packageShape);
  // The runtime that is found may be the one that we installed.
  return facts.runtime && !previous?.packages.length ? [] : runtimeShapes(names, facts);
}

function packageShape(name: string): PackageShape {
  return { id: shapeId.package(name), type: 'package', name };
}

/** All of it is kept on removal, because containers that are not ours may have come to rely on it. */
function runtimeShapes(names: string[], facts: MachineFacts): Shape[] {
  const packages = (understands(facts) ? names : frozenRuntimePackages(names, facts)).map(packageShape);
  const docker = names.some((name) => name.startsWith('docker'));
  const services = docker ? ['docker'] : podmanServices(facts);
  // The containers controller may declare Podman's services too, and the two must be equal.
  const needs = docker ? packages.map(({ id }) => ({ id })) : undefined;
  const shapes = [
    ...packages,
    ...services.map((name): Shape => ({ id: shapeId.service(name), type: 'service', name, needs })),
  ];
  return shapes.map((shape) => ({ ...shape, keep: true }));
}
