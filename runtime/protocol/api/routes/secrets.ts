import * as z from 'zod';
import { defineRoutes } from '../route.ts';

const value = z.object({ value: z.string() });
const rotation = z.object({
  assignment: z.string(),
  secret: z
    .string()
    .optional()
    .describe('A generated variable, a provision or one of its variables. Default: the only one'),
});

export const secretRoutes = defineRoutes({
  'GET /v1/secrets/{name}/value': {
    role: 'admin',
    summary: "Decrypt a Secret, as the store's files have it now",
    input: z.object({ name: z.string() }),
    output: value,
  },
  'GET /v1/assignments/{assignment}/variable': {
    role: 'admin',
    summary: "Read a variable, or a provision's password. Those kept for a deleted assignment go by its id",
    input: z.object({ assignment: z.string(), name: z.string(), node: z.string().optional() }),
    output: value,
  },
  'GET /v1/assignments/{assignment}/rotation': {
    role: 'admin',
    summary: 'What a rotation would replace',
    input: rotation,
    output: z.object({
      secret: z.string(),
      mayBreakApp: z.boolean().describe('The app may have stored the old value, and nothing will give it the new one'),
    }),
  },
  'POST /v1/assignments/{assignment}/rotation': {
    role: 'admin',
    summary: "Replace a generated secret or a provision's credentials, and wait until the new value is made",
    input: rotation,
    output: z.object({ secret: z.string() }),
  },
});
