import { z } from 'zod';
import { defineRoutes, roles } from '../route.ts';

/** Rises when a route or a field is added. What would break a client goes under a new prefix instead. */
export const API_REVISION = 1;

export const metaRoutes = defineRoutes({
  'GET /v1/version': {
    role: 'viewer',
    summary: "The control plane's release, the API's revision, and the caller's role",
    input: z.object({}),
    output: z.object({ release: z.string(), api: z.literal('v1'), revision: z.int(), role: z.enum(roles) }),
  },
  'GET /v1/openapi.json': {
    role: 'viewer',
    summary: 'This API as an OpenAPI 3.1 document',
    input: z.object({}),
    output: z.looseObject({ openapi: z.string(), paths: z.record(z.string(), z.unknown()) }),
  },
});
