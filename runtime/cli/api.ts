import { codeOf } from '../../resources/failure.ts';
import { loadApi, locate } from '../plane/main.ts';
import { type Api, httpApi } from '../protocol/api/client.ts';
import { dial } from '../protocol/rpc/control.ts';
import type { Where } from './command.ts';

/**
 * The API of the mesh that a command means. Where the control plane does not take a request, being down, frozen or of
 * a release with no API, the same handler runs in this process. It only reads the state, so a change fails as not running.
 */
export function apiOf(where: Where): Api {
  const location = locate(where);
  const served = httpApi(() => dial(location.state, 'api'));
  const instead = async (error: unknown, repeatable = false): Promise<Api> => {
    const code = codeOf(error);
    if (code !== 'UNREACHABLE' && code !== 'NO_ANSWER' && !(repeatable && code === 'CONNECTION_LOST')) throw error;
    const fallback = code === 'NO_ANSWER' ? 'no answer' : 'unreachable';
    return (await loadApi()).openLocalApi(location, { fallback, implied: !where.state });
  };
  return {
    call: (key, input, options) =>
      served
        .call(key, input, options)
        .catch(async (error) => (await instead(error, key.startsWith('GET '))).call(key, input, options)),

    async *stream(key, input, options) {
      let begun = false;
      try {
        for await (const item of served.stream(key, input, options)) {
          begun = true;
          yield item;
        }
      } catch (error) {
        if (begun) throw error;
        yield* (await instead(error)).stream(key, input, options);
      }
    },

    duplex: (key, input, io) =>
      served.duplex(key, input, io).catch(async (error) => (await instead(error)).duplex(key, input, io)),
  };
}
