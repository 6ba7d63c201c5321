// All that `describe` tells of one thing. What depends on its kind comes as facts and sections, so that a client can
// show a kind that it has never heard of.
import { z } from 'zod';
import { condition, event, finding, gravity, labels, position, subject, trouble } from './status.ts';

export const text = z
  .union([z.string(), z.object({ text: z.string(), tone: z.enum(['good', 'bad', 'warn', 'dim', 'strong']) })])
  .meta({ id: 'Text', description: 'It may come from a node, and is never markup' });

const facts = z.array(z.object({ label: z.string(), value: text }));
const limit = {
  most: z.int().optional().describe('How many are worth showing on a page that cannot be scrolled'),
  more: z.string().optional().describe('The command that shows the rest'),
};

const leaf = z.discriminatedUnion('type', [
  z.object({ type: z.literal('facts'), facts }),
  z.object({
    type: z.literal('table'),
    header: z.array(z.string()).optional(),
    rows: z.array(z.array(text)),
    ...limit,
  }),
  z.object({ type: z.literal('sentences'), sentences: z.array(z.array(text)), ...limit }),
  z.object({ type: z.literal('log'), lines: z.array(z.string()), ...limit }),
  z.object({ type: z.literal('diff'), lines: z.array(z.string()), ...limit }),
  z.object({ type: z.literal('findings'), findings: z.array(finding) }),
]);

export type Block = z.infer<typeof leaf> | { type: 'section'; title: string; blocks: Block[] };

export const block: z.ZodType<Block> = z
  .union([leaf, z.object({ type: z.literal('section'), title: z.string(), blocks: z.array(z.lazy(() => block)) })])
  .meta({ id: 'Block' });

export const description = subject
  .extend({
    ready: condition,
    gravity: gravity.optional(),
    well: z.boolean().describe('It has no trouble, and no job that fails'),
    troubles: z.array(finding),
    warnings: z.array(finding),
    invalid: z.boolean().describe('Its file has a problem, so `resource` is its last good version'),
    resource: z
      .object({
        position: position.optional().describe('A built-in module has none'),
        generation: z.number(),
        deleted: z.number().optional(),
        labels,
        spec: z.unknown().optional(),
      })
      .optional(),
    facts,
    conditions: z.array(condition),
    blocks: z.array(block),
    events: z.array(event),
    next: z.array(z.string()).describe('Commands that are likely to be wanted next'),
  })
  .meta({ id: 'Description' });

export const recordDescription = z
  .object({
    type: z.string(),
    key: z.string(),
    writer: z.string(),
    state: z.string().optional(),
    well: z.boolean(),
    troubles: z.array(trouble),
    conditions: z.array(condition),
    holds: z.array(z.object({ id: z.string(), message: z.string() })),
    value: z.unknown().optional(),
    shapes: z.array(block),
    events: z.array(event),
  })
  .meta({ id: 'Record' });

export type Facts = z.infer<typeof facts>;
export type Description = z.infer<typeof description>;
export type RecordDescription = z.infer<typeof recordDescription>;
