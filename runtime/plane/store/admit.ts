import { resolve } from 'node:path';
import type { Problem } from '../../../resources/records/resource.ts';
import type { State } from '../state/state.ts';
import { Admission, type AdmissionOptions } from './admission.ts';
import { scanOnce } from './load.ts';
import type { UploadedStore } from './upload.ts';

/**
 * Does to `state` what the store process would if this folder or upload were its store: generations, tombstones, last good versions,
 * sealed Secrets, content and the store's status. Gives the problems.
 */
export async function admitStore(
  store: string | UploadedStore,
  state: State,
  options: AdmissionOptions = {},
): Promise<Problem[]> {
  const admission = new Admission(state, options);
  const { folder, units } = typeof store === 'string' ? { folder: resolve(store), units: scanOnce(store) } : store;
  await admission.commit(folder, units);
  return admission.status?.problems ?? [];
}
