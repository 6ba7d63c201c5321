import { isFailure } from '../../../resources/failure.ts';
import type { Api } from '../../protocol/api/client.ts';
import type { Plane } from '../../protocol/api/status.ts';
import { warnOf } from './text/trouble.ts';

/** Says on stderr why an answer may be out of date, also where the answer is that there is no such thing. */
export async function withWarnings<T extends { plane: Plane }>(api: Api, asked: Promise<T>): Promise<T> {
  try {
    const answer = await asked;
    warnOf(answer.plane);
    return answer;
  } catch (error) {
    if (isFailure(error) && error.exitCode === 1) await api.call('GET /v1/plane', {}).then(warnOf, () => undefined);
    throw error;
  }
}
