import { KINDS } from '../../../resources/kinds/index.ts';
import { missingReferences } from '../../../resources/kinds/references.ts';
import { positionAt } from '../../../resources/position.ts';
import { stageTypes } from '../../../resources/records/index.ts';
import { type Problem, type Resource, resources } from '../../../resources/records/resource.ts';
import type { RecordReader } from '../../../resources/sdk/kind.ts';
import type { State } from '../state/state.ts';

/** What is held against the store: each false condition that points at a field, once. */
export async function refusalsIn(state: State): Promise<Problem[]> {
  const resource: RecordReader['resource'] = (kind, name) => state.get(resources[kind], name)?.value;
  const conditions = [
    ...stageTypes.flatMap((type) => state.list(type)).flatMap(({ conditions = [] }) => conditions),
    ...KINDS.flatMap((kind) => state.list<Resource>(resources[kind])).flatMap(({ value }) =>
      value ? missingReferences({ resource }, value) : [],
    ),
  ];
  const found = new Map<string, Problem>();
  for (const { status, at, reason, message, fix } of conditions) {
    const faulty = at && status === 'False' ? resource(at.kind, at.name) : undefined;
    if (!at || !faulty) continue;
    // An assignment on many nodes is refused on each of them for one cause.
    const key = [at.kind, at.name, ...at.path, at.file, reason].join(' ');
    if (!found.has(key)) found.set(key, { ...positionAt(faulty, at), message, fix, kind: at.kind, name: at.name });
  }
  return [...found.values()];
}
