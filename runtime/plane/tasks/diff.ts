import type { Readable } from 'node:stream';
import type { Prediction } from '../../protocol/api/routes/diff.ts';
import { requireIdentity } from '../keys/identity.ts';
import { openState } from '../state/open.ts';

export async function predictUpload(
  { state, folder, listen }: { state: string; folder: string; listen?: string },
  upload: Readable,
): Promise<Prediction> {
  const identity = requireIdentity(state);
  const [{ unpackStore }, { predict }] = await Promise.all([import('../store/main.ts'), import('../diff/predict.ts')]);
  return predict({ state: openState(state), identity, listen }, await unpackStore(folder, upload));
}
