import { detectSystem } from '../../appliers/system.ts';
import { osFamilies, type OsFamily } from '../../resources/os-families.ts';
import { scratch } from './folder.ts';

/** What the host of a machine of this family reports as its `os`. */
export async function osOf(family: OsFamily, { id = osFamilies[family].ids[0], version = '' } = {}) {
  return (await detectSystem(scratch({ 'etc/os-release': `ID=${id}\nVERSION_ID=${version}\n` }))).os;
}
