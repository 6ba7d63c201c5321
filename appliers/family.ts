import type { OsFamily } from '../resources/profile.ts';
import type { PackageManager } from './packages/manager.ts';

/** What an OS's folder exports. */
export interface Family {
  name: OsFamily;
  /** The values of ID and ID_LIKE in os-release that mean it. */
  ids: string[];
  packages(): PackageManager;
}
