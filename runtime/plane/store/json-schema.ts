import * as z from 'zod';
import { head } from '../../../resources/schema/envelope.ts';
import { type Kind, kindOf, KINDS } from '../../../resources/kinds/index.ts';
import { schemas } from '../../../resources/schema/schemas.ts';
import { Failure } from '../../../resources/failure.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** For editors: a resource of one kind, or of any. */
export function schemaFor(word?: string): JsonSchema {
  const $schema = 'http://json-schema.org/draft-07/schema#';
  if (word !== undefined) return { $schema, ...resourceSchema(requireKind(word)) };
  const each = KINDS.map((kind) => ({
    if: { properties: { kind: { const: kind } }, required: ['kind'] },
    then: resourceSchema(kind),
  }));
  return { $schema, title: 'A Meshwright resource', ...convert(z.looseObject(head)), allOf: each };
}

export function resourceSchema(kind: Kind): JsonSchema {
  const spec = schemas[kind];
  const schema = convert(z.strictObject({ ...head, kind: z.literal(kind).describe(head.kind.description!), spec }));
  const required = ['apiVersion', 'kind', 'metadata', ...(spec.safeParse({}).success ? [] : ['spec'])];
  return { ...schema, description: spec.description, required, patternProperties: { '^(x-|\\$schema$)': {} } };
}

export function requireKind(word: string): Kind {
  const kind = kindOf(word);
  if (kind) return kind;
  throw new Failure(`There is no kind "${word}".`, didYouMean(word, KINDS), 1);
}

function convert(schema: z.ZodType): JsonSchema {
  const { $schema: _draft, ...converted } = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      // Every key is text, and an empty list or mapping is no default worth showing.
      delete jsonSchema.propertyNames;
      const { def } = zodSchema._zod;
      if (def.type === 'object') {
        // zod takes whatever is preprocessed for optional, and so every `fields`, and every union with one.
        const required = Object.entries(def.shape).filter(([, field]) => !z.safeParse(field, undefined).success);
        if (required.length > 0) jsonSchema.required = required.map(([key]) => key);
      }
      if (def.type === 'default') jsonSchema.default = def.defaultValue;
      else if (typeof jsonSchema.default === 'object') delete jsonSchema.default;
    },
  });
  return converted;
}
