import * as z from 'zod';
import { fields, refuse } from './fields.ts';
import { labelKey, labelValue } from './words.ts';

export const selector = fields({
  matchLabels: z.record(labelKey, labelValue).describe('The labels that a node must all have.'),
});
export type Selector = z.output<typeof selector>;

/** Every node, or those with certain labels. */
export const nodeSelector: z.ZodType<Selector | 'all'> = z.preprocess(
  (input, context) => {
    if (Array.isArray(input) || (input !== undefined && input !== 'all' && typeof input !== 'object')) {
      const fix = 'Write `all`, or give the nodes a label and write `{matchLabels: {KEY: VALUE}}`.';
      refuse(context, [], 'must be "all" or a choice by labels', fix);
    }
    return input;
  },
  z.union([z.literal('all'), selector]),
);
