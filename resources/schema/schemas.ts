import type * as z from 'zod';
import { type Kind, KINDS, kinds, type Specs } from '../kinds/index.ts';
import * as tools from './tools.ts';

/** The schema of each kind's `spec`. `schemas.Mesh.parse({})` gives the defaults. */
export const schemas = Object.fromEntries(
  KINDS.map((kind) => [kind, kinds[kind].spec(tools).describe(kinds[kind].description)]),
) as { [K in Kind]: z.ZodType<Specs[K]> };
