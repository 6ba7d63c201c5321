import { detectSystem } from '../../appliers/system.ts';
import { equip, type Equipment } from './appliers.ts';
import type { Places } from './paths.ts';

/** The appliers and probes of a machine, for a command that runs beside its host or before it. It writes nothing. */
export async function bareEquipment(places: Places, { mesh, node } = { mesh: '', node: '' }): Promise<Equipment> {
  const absent = (): Promise<never> => Promise.reject(new Error('there is no content without a host'));
  const machine = {
    root: places.root,
    mesh,
    node,
    stateFolder: places.state,
    reserved: () => [],
    bytes: absent,
    cached: absent,
    log: () => undefined,
  };
  return equip(machine, await detectSystem(places.root));
}
