import type * as z from 'zod';
import { fields, text } from '../schema/fields.ts';

export const secret = fields({
  age: text.describe("The value, encrypted to the mesh's key by `mesh secret set`."),
});
export type SecretSpec = z.output<typeof secret>;
