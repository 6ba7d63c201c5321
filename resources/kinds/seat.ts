import * as z from 'zod';
import { fields } from '../schema/fields.ts';

export const scope = z
  .enum(['mesh', 'node'])
  .default('mesh')
  .describe('Whether it has one holder in the whole mesh, or one on each node.');

export const seat = fields({ scope });
export type SeatSpec = z.output<typeof seat>;
