import { Failure } from '../../../resources/failure.ts';
import { KINDS, kinds } from '../../../resources/kinds/index.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { type JsonSchema, requireKind, resourceSchema } from './json-schema.ts';

/** What `KIND.field.field` means, and the fields below it. `spec`, and the names that users choose, may be left out. */
export function explain(topic?: string): string {
  if (!topic) {
    const lines = KINDS.map((kind) => `  ${kind.padEnd(11)} ${kinds[kind].description}`);
    return `Kinds:\n${lines.join('\n')}\n\nFor the fields of one: mesh explain KIND[.FIELD...]\n`;
  }
  const [word = '', ...steps] = topic.split('.');
  const kind = requireKind(word);
  const resource = resourceSchema(kind);
  if (!fieldsOf(resource).has(steps[0] ?? '')) steps.unshift('spec');
  let [schema, path] = [resource, String(kind)];
  let about: string | undefined;
  for (const step of steps) {
    const known = fieldsOf(schema);
    const next = known.get(step) ?? (steps.at(-1) === step && known.size > 0 ? undefined : entryOf(schema));
    if (!next)
      throw new Failure(
        `${path} has no field "${step}".`,
        didYouMean(step, [...known.keys()], 'It is a single value.'),
        1,
      );
    [schema, path, about] = [next, `${path}.${step}`, next.description ?? about];
  }
  const required = requiredIn(schema);
  const lines = [...fieldsOf(schema)].map(
    ([name, field]) =>
      `  ${name} <${typeOf(field)}>${required.includes(name) ? ' required' : ''}\n      ${textOf(field)}`,
  );
  const fields = lines.length > 0 ? `\nFields:\n${lines.join('\n')}\n` : '';
  return `${path} <${typeOf(schema)}>\n\n${textOf({ ...schema, description: about })}\n${fields}`;
}

/** Looks through lists, mappings and alternatives to the fields inside. */
function fieldsOf(schema: JsonSchema): Map<string, JsonSchema> {
  const inner = [...formsOf(schema), entryOf(schema)].flatMap((each) => (each ? [...fieldsOf(each)] : []));
  return new Map([...Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>), ...inner]);
}

function requiredIn(schema: JsonSchema): string[] {
  const entry = entryOf(schema);
  return schema.required ?? (entry ? requiredIn(entry) : []);
}

export function formsOf(schema: JsonSchema): JsonSchema[] {
  return schema.anyOf ?? [];
}

export function entryOf({ items, additionalProperties }: JsonSchema): JsonSchema | undefined {
  const entry = items ?? additionalProperties;
  return typeof entry === 'object' ? (entry as JsonSchema) : undefined;
}

export function typeOf(schema: JsonSchema): string {
  const entry = entryOf(schema);
  if (schema.title) return schema.title;
  if (schema.const !== undefined || schema.enum) return (schema.enum ?? [schema.const]).join(' | ');
  if (schema.anyOf) return [...new Set(formsOf(schema).map(typeOf))].join(' | ');
  const inner = entry && typeOf(entry).replace(/^.* \| .*$/, '($&)');
  if (inner) return `${schema.type === 'array' ? 'list' : 'map'} of ${inner}`;
  return schema.properties ? 'fields' : 'anything';
}

function textOf(schema: JsonSchema): string {
  return `${schema.description ?? ''}${schema.default === undefined ? '' : ` Default: ${String(schema.default)}.`}`;
}
