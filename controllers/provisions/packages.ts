import { packageNames } from '../../resources/packages.ts';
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
function runtimeShapes(names: string[], { os, serviceManager }: MachineFacts): Shape[] {
  // Debian split the client off in 13. Testing and unstable have no version. Of other kin, the host asks the archive.
  const split =
    names.includes('docker.io') && ['debian', 'raspbian'].includes(os.id) && !(parseInt(os.version ?? '', 10) < 13);
  const packages = [...new Set([...names, ...(split ? ['docker-cli'] : [])])].map(packageShape);
  const docker = names.some((name) => name.startsWith('docker'));
  const services = docker ? ['docker'] : serviceManager === 'openrc' ? ['cgroups'] : [];
  // OpenRC brings `cgroups`, and the containers controller may declare it too: the two must be equal.
  const needs = docker ? packages.map(({ id }) => ({ id })) : undefined;
  const shapes = [
    ...packages,
    ...services.map((name): Shape => ({ id: shapeId.service(name), type: 'service', name, needs })),
  ];
  return shapes.map((shape) => ({ ...shape, keep: true }));
}
