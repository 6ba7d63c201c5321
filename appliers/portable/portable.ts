import type { Machine } from '../applier.ts';
import { ActionApplier } from './action.ts';
import { DirectoryApplier } from './directory.ts';
import { FileApplier } from './file.ts';
import { Parents } from './parents.ts';
import type { Containers } from './perform.ts';

export interface PortableAppliers {
  file: FileApplier;
  directory: DirectoryApplier;
  action: ActionApplier;
}

/** The floor that every host has, whatever its system. */
export function portableAppliers(machine: Machine, containers: Containers): PortableAppliers {
  const parents = new Parents(machine.stateFolder);
  return {
    file: new FileApplier(machine, parents),
    directory: new DirectoryApplier(machine, parents, containers),
    action: new ActionApplier(machine, containers),
  };
}
