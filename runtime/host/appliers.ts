import type { Machine } from '../../appliers/applier.ts';
import type { ActionApplier } from '../../appliers/portable/action.ts';
import type { Containers } from '../../appliers/portable/perform.ts';
import { portableAppliers } from '../../appliers/portable/portable.ts';
import { Prober } from '../../appliers/profile/prober.ts';
import { usesAny } from '../../appliers/queues/guards.ts';
import type { Appliers } from '../../appliers/queues/host-deps.ts';
import {
  detectRuntime,
  execInRole,
  ownership,
  stopContainers,
  type System,
  systemAppliers,
  temporaryContainer,
} from '../../appliers/system.ts';
import { Failure } from '../../resources/failure.ts';
import type { Declared } from '../../resources/shapes/shape.ts';

/** All that works on one machine. */
export interface HostAppliers {
  machine: Machine;
  system: System;
  appliers: Appliers;
  actions: ActionApplier;
  prober: Prober;
}

export function hostAppliersFor(machine: Machine, system: System, shapes: () => Declared[] = () => []): HostAppliers {
  const prober = new Prober(machine, {
    runtime: () => detectRuntime(system.family?.buildxPackage),
    ownership: () => ownership(machine),
  });
  const own = systemAppliers(machine, system);
  const containers: Containers = {
    runtime: async () => (await prober.runtime())?.name ?? '',
    isDeclared: (role) => shapes().some((shape) => shape.type === 'container' && shape.role === role),
    async stopUsersOf(paths) {
      const users = shapes().flatMap((shape) => (shape.type === 'container' && usesAny(shape, paths) ? [shape] : []));
      if (own.container && users.length > 0 && (await prober.runtime())) await stopContainers(machine, users);
    },
    async enter({ in: place, env, user }, command, progress) {
      if (!own.container || !place) throw noContainers();
      if ('role' in place) return execInRole(machine, { role: place.role, user: place.user ?? user }, command, env);
      return temporaryContainer(machine, { user, ...place.temporary }, command, env, progress);
    },
  };
  const portable = portableAppliers({ ...machine, family: system.family }, containers);
  return { machine, system, appliers: { ...portable, ...own }, actions: portable.action, prober };
}

export function noContainers(): Failure {
  return new Failure(
    'This is a partial host, which runs no containers or services.',
    'Use a node with a whole host.',
    1,
  );
}
