// Writes docs/reference/fields.md from the schemas of the kinds.
import { KINDS, kinds } from '../../resources/kinds/index.ts';
import { entryOf, formsOf, typeOf } from '../../runtime/plane/store/explain.ts';
import { type JsonSchema, resourceSchema } from '../../runtime/plane/store/json-schema.ts';

const INTRO = `# Fields

<!-- Generated from resources/kinds/ and resources/schema/ by \`npm run docs\`. -->

Every field of every kind of resource. \`mesh explain KIND.FIELD\` prints the same at the terminal.

In a field's path, \`NAME\` is a key that you choose and \`[]\` is an item of a list. Lists and maps are empty by default,
and a field with nothing after it counts as absent. An unknown field is an error. [Types](#types) says how values are
written, and what their limits are.`;

/** Fields that are listed under another heading, by kind and path. */
const ELSEWHERE = { 'Assignment.module': 'Module', 'Module.containers': 'Containers' };

export interface Field {
  path: string;
  schema: JsonSchema;
  required: boolean;
}

export function fieldsPage(): string {
  const types = new Map<string, string>();
  const table = (kind: string, fields: Field[]): string[] => {
    for (const { schema } of fields) collectTypes(schema, types);
    return fields.length > 0
      ? [
          tableOf(
            ['Field', 'Type', 'Default', 'Meaning'],
            fields.map((it) => rowOf(kind, it)),
          ),
        ]
      : [];
  };
  const head = fieldsBelow(resourceSchema('Node')).filter(({ path }) => path.startsWith('metadata.'));
  const sections = KINDS.flatMap((kind) => {
    const { description, plural, shortNames, folder, singleton } = kinds[kind];
    const all = fieldsBelow(resourceSchema(kind).properties.spec);
    const words = [kind.toLowerCase(), plural, ...shortNames].map(code).join(', ');
    const file = singleton ? `${kind.toLowerCase()}.yaml` : `${folder}/NAME${kind === 'Module' ? '/module' : ''}.yaml`;
    const own = all.filter(({ path }) => !Object.keys(ELSEWHERE).some((it) => `${kind}.${path}`.startsWith(`${it}.`)));
    const containers = all.flatMap(({ path, ...rest }) =>
      kind === 'Module' && path.startsWith('containers.')
        ? [{ ...rest, path: path.replace('containers.NAME.', '') }]
        : [],
    );
    return [
      `## ${kind}`,
      description,
      `On the command line: ${words}. Usual file: ${code(file)}. The fields below are under \`spec\`.`,
      ...table(kind, own),
      ...(containers.length > 0 ? ['### Containers', "The fields of each entry of a module's `containers`."] : []),
      ...table('Container', containers),
    ];
  });
  const every = [
    '## Every resource',
    'A resource has `apiVersion: mesh/v1`, a `kind`, `metadata`, and a `spec` unless it needs no field of that.',
    ...table('', head),
  ];
  const rows = [...types].sort(([a], [b]) => a.localeCompare(b, 'en'));
  return `${[INTRO, ...every, ...sections, '## Types', tableOf(['Type', 'How to write it'], rows)].join('\n\n')}\n`;
}

/** Through lists, maps and alternatives, each field before its own. */
export function fieldsBelow(schema: JsonSchema, above = ''): Field[] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const path = above ? `${above}.${name}` : name;
    return [{ path, schema: field, required: schema.required?.includes(name) ?? false }, ...fieldsBelow(field, path)];
  });
  const entry = entryOf(schema);
  const forms = formsOf(schema).map((form) => fieldsBelow(form, above));
  const hasChoice = forms.filter((fields) => fields.length > 0).length > 1;
  return [
    ...own,
    ...(entry ? fieldsBelow(entry, schema.type === 'array' ? `${above}[]` : `${above}.NAME`) : []),
    ...forms.flat().map((field) => (hasChoice ? { ...field, required: false } : field)),
  ];
}

function rowOf(kind: string, { path, schema, required }: Field): string[] {
  const [, meaning, told] = /^(.*?)(?: Default: (.*)\.)?$/s.exec(schema.description ?? '');
  const given = schema.default ?? (schema.title === 'true or false' && !told ? false : undefined);
  const pattern = path.replace(/\.NAME\b|\[\]/g, '.*');
  const target = kinds[kind]?.references.find(({ field }) => [pattern, `${pattern}.*`].includes(field))?.to;
  const link = (heading: string): string => `[${heading}](#${heading.toLowerCase()})`;
  const heading = ELSEWHERE[`${kind}.${path}`] ?? target;
  const range =
    schema.minimum === undefined || schema.title === 'port' ? '' : `, ${schema.minimum} to ${schema.maximum}`;
  return [
    code(path),
    typeOf(schema).replaceAll(' | ', ' or ') + range,
    required ? '**required**' : given === undefined ? (told ?? '') : code(String(given)),
    [meaning, schema.enum && schema.$comment, heading && `See ${link(heading)}.`].filter(Boolean).join(' '),
  ];
}

function collectTypes(schema: JsonSchema, types: Map<string, string>): void {
  const { title, $comment } = schema;
  if (title && $comment && (types.get(title) ?? $comment) !== $comment)
    throw new Error(`two different types are called "${title}": give one another name`);
  if (title && $comment) types.set(title, $comment);
  for (const inner of [...formsOf(schema), entryOf(schema)]) if (inner) collectTypes(inner, types);
}

function tableOf(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}

function code(text: string): string {
  return `\`${text}\``;
}
