import { type Condition, notReady } from '../sdk/conditions.ts';
import type { RecordReader } from '../sdk/kind.ts';
import type { Resource } from '../records/resource.ts';
import { type Kind, kinds } from './index.ts';

type Path = (string | number)[];

/** Another resource that one names, and the field that does so. */
export interface Referenced {
  kind: Kind;
  name: string;
  /** From the top of the document. */
  path: Path;
}

export function referencesOf({ kind, spec }: Pick<Resource, 'kind' | 'spec'>): Referenced[] {
  return kinds[kind].references.flatMap(({ field, to }) =>
    namesAt(spec, field.split('.'), ['spec']).map((found) => ({ kind: to, ...found })),
  );
}

/** A false `Ready` for each field that names a resource which is not in the store. */
export function missingReferences(records: Pick<RecordReader, 'resource'>, resource: Resource): Condition[] {
  if (resource.deleted !== undefined || kinds[resource.kind].checksOwnReferences) return [];
  return referencesOf(resource).flatMap(({ kind, name, path }) => {
    const target = records.resource(kind, name);
    if (target && target.deleted === undefined) return [];
    return notReady(`Unknown${kind}`, `${resource.name} names the ${kind} "${name}", which is not in the store`, {
      fix: `Add it, or name one that \`mesh get ${kinds[kind].plural}\` lists.`,
      at: { kind: resource.kind, name: resource.name, path },
    });
  });
}

/** Where a field has another form, such as an inline module in place of a name, it names nothing. */
function namesAt(value: unknown, [step, ...rest]: string[], path: Path): Omit<Referenced, 'kind'>[] {
  if (step === undefined) return typeof value === 'string' ? [{ name: value, path }] : [];
  if (typeof value !== 'object' || value === null) return [];
  const entries: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, inner]) => (step === '*' || step === key ? namesAt(inner, rest, [...path, key]) : []));
}
