import * as z from 'zod';
import { defineRoutes } from '../route.ts';
import { finding } from '../status.ts';

const shapeChange = z.object({
  action: z.enum(['add', 'change', 'remove', 'restart', 'reload', 'run']),
  target: z.string().describe("A shape's id. A container goes by its role, since its name changes with each release"),
  why: z.array(z.string()),
  diff: z.array(z.string()).optional().describe('Of a file, in unified form'),
});
export type ShapeChange = z.output<typeof shapeChange>;

const prediction = z.object({
  resources: z.array(z.object({ resource: z.string(), change: z.enum(['added', 'changed', 'removed']) })),
  nodes: z.array(z.object({ node: z.string(), connected: z.boolean(), changes: z.array(shapeChange) })),
  names: z
    .array(z.object({ name: z.string(), from: z.string().optional(), to: z.string().optional() }))
    .describe('With the addresses that each resolves to'),
  dns: z.array(
    z.object({
      name: z.string(),
      node: z.string(),
      type: z.enum(['A', 'AAAA', 'CNAME']),
      value: z.string().optional().describe('Absent where the node has no endpoint'),
      needed: z.boolean().describe('If not, it is needed now and would be no longer'),
    }),
  ),
  held: z.array(z.string()).describe('What would wait to be confirmed'),
  troubles: z.array(finding).describe('What would be refused or invalid, or wait for a node, and is not so now'),
});
export type Prediction = z.output<typeof prediction>;

export const diffRoutes = defineRoutes({
  'POST /v1/diff': {
    // A template in the upload could print any secret.
    role: 'admin',
    mode: 'duplex',
    summary: 'What would change if the files on stdin were the store. It changes nothing',
    input: z.object({ folder: z.string().describe('What messages call the upload') }),
    output: prediction,
  },
});
