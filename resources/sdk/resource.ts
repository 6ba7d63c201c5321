import type { Kind } from '../kinds/index.ts';
import type { Resource } from '../records/resource.ts';
import { defineRecord, type RecordType } from './record.ts';
import type { View } from './stage.ts';

const types = new Map<Kind, RecordType>();

/** The record in which the store keeps the resources of a kind, each under its name. */
export function resourceRecord<K extends Kind>(kind: K): RecordType<Resource<K>> {
  if (!types.has(kind))
    types.set(
      kind,
      defineRecord({ name: `resource-${kind.toLowerCase()}`, rank: 0, writer: 'store', journal: 'resource' }),
    );
  return types.get(kind) as RecordType<Resource<K>>;
}

/** A resource that is in the store now. */
export function wanted<K extends Kind>(view: View, kind: K, name: string): Resource<K> | undefined {
  const resource = view.get(resourceRecord(kind), name);
  return resource?.deleted === undefined ? resource : undefined;
}

export function allWanted<K extends Kind>(view: View, kind: K): Resource<K>[] {
  return view.list(resourceRecord(kind)).flatMap(({ value }) => (value.deleted === undefined ? [value] : []));
}
