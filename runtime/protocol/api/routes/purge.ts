import * as z from 'zod';
import { defineRoutes } from '../route.ts';

const kept = z
  .discriminatedUnion('type', [
    z.object({
      type: z.literal('folder'),
      node: z.string(),
      path: z.string(),
      left: z
        .object({ bytes: z.number().optional(), usedAt: z.number().optional() })
        .optional()
        .describe('Of a copy that nothing uses'),
    }),
    z.object({ type: z.literal('database'), name: z.string(), provider: z.string() }),
    z.object({ type: z.literal('binding'), provider: z.string() }),
    z.object({ type: z.literal('secret'), name: z.string() }),
    z.object({ type: z.literal('provided'), to: z.string().describe('The id whose data this provider holds') }),
  ])
  .meta({ id: 'Kept' });
export type Kept = z.output<typeof kept>;

const purgeable = z.object({
  id: z.string(),
  scope: z.enum(['all', 'copies']).describe('All that is kept under the id, or only copies that were left behind'),
  assignment: z.string().optional().describe('The assignment that has the id now'),
  contents: z.array(kept),
});
export type Purgeable = z.output<typeof purgeable>;

const node = z.string().optional().describe('Only the copy that was left behind on this node');

export const purgeRoutes = defineRoutes({
  'GET /v1/purgeable': {
    role: 'admin',
    summary: 'What is kept that no assignment uses',
    input: z.object({ node }),
    output: z.object({ items: z.array(purgeable) }),
  },
  'GET /v1/purgeable/{name}': {
    role: 'admin',
    summary: 'What a purge of an id or an assignment would delete, or why there can be none',
    input: z.object({ name: z.string(), node }),
    output: purgeable,
  },
  'POST /v1/purgeable/{id}/purge': {
    role: 'admin',
    summary: 'Delete for good all that is kept under an id, or one copy. It goes on past the timeout',
    input: z.object({
      id: z.string(),
      node,
      timeout: z.number().nonnegative().default(300_000).describe('Milliseconds'),
    }),
    output: z.object({ notes: z.array(z.string()).describe('What could not be deleted, and why') }),
  },
});
