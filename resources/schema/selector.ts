import * as z from 'zod';
import { fields } from './fields.ts';
import { labelKey, labelValue } from './words.ts';

export const selector = fields({
  matchLabels: z.record(labelKey, labelValue).describe('The labels that a node must all have.'),
});
export type Selector = z.output<typeof selector>;
