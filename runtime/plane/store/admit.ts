import { resolve } from 'node:path';
import type { Problem } from '../../../resources/records/resource.ts';
import type { State } from '../state/state.ts';
import { Admission, type AdmissionOptions } from './admission.ts';
import { scanOnce } from './load.ts';

/**
 * Does to `state` what the store process would if `dir` were its store: generations, tombstones, last good versions,
 * sealed Secrets, content and the store's status. Gives the problems.
 */
export async function admitStore(dir: string, state: State, options: AdmissionOptions = {}): Promise<Problem[]> {
  const admission = new Admission(state, options);
  await admission.commit(resolve(dir), scanOnce(dir));
  return admission.status?.problems ?? [];
}
