import { detectSystem } from '../../appliers/system.ts';
import { hostAppliersFor, type HostAppliers } from './appliers.ts';
import type { HostPaths } from './paths.ts';

/** The appliers and probes of a machine, for a command that runs beside its host or before it. It writes nothing. */
export async function bareAppliers(paths: HostPaths, { mesh, node } = { mesh: '', node: '' }): Promise<HostAppliers> {
  const absent = (): Promise<never> => Promise.reject(new Error('there is no content without a host'));
  const machine = {
    root: paths.root,
    mesh,
    node,
    stateFolder: paths.state,
    reserved: () => [],
    bytes: absent,
    cached: absent,
    log: () => undefined,
  };
  return hostAppliersFor(machine, await detectSystem(paths.root));
}
