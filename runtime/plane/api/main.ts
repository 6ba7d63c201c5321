import type { Api } from '../../protocol/api/client.ts';
import { openState } from '../state/open.ts';
import type { Served } from './context.ts';
import { localApi } from './local.ts';

export { openApiDocument } from '../../protocol/api/openapi.ts';

export function openLocalApi({ store, state }: { store: string; state: string }, fallback: Served['fallback']): Api {
  return localApi({ store, folder: state, state: openState(state), fallback });
}
