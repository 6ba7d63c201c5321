import manifest from '../../../../package.json' with { type: 'json' };
import { openApiDocument } from '../../../protocol/api/openapi.ts';
import { API_REVISION, type metaRoutes } from '../../../protocol/api/routes/meta.ts';
import type { Handlers } from '../context.ts';

export const metaHandlers: Handlers<typeof metaRoutes> = {
  'GET /v1/version': (_input, { caller }) => ({
    release: manifest.version,
    api: 'v1',
    revision: API_REVISION,
    role: caller.role,
  }),
  'GET /v1/openapi.json': () => openApiDocument(),
};
