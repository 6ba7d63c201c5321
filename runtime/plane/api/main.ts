import type { Api } from '../../protocol/api/client.ts';
import type { Location } from '../../protocol/location.ts';
import type { Served } from './context.ts';
import { localApi } from './local.ts';
import { servedAt } from './served.ts';

export { openApiDocument } from '../../protocol/api/openapi.ts';

export function openLocalApi(location: Location, why: Pick<Served, 'fallback' | 'implied'>): Api {
  return localApi({ ...servedAt(location), ...why });
}
