import { positionAt } from '../../../resources/position.ts';
import { type Problem, type Resource, resources } from '../../../resources/records/resource.ts';
import type { State } from '../state/state.ts';
import { loadStages } from './controllers.ts';

/** What the stages hold against the store: each false condition that points at a field, once. */
export async function refusalsIn(state: State): Promise<Problem[]> {
  const found = new Map<string, Problem>();
  for (const { writes } of await loadStages()) {
    for (const { status, at, reason, message, fix } of state
      .list(writes)
      .flatMap(({ conditions = [] }) => conditions)) {
      const resource = at && status === 'False' ? state.get<Resource>(resources[at.kind], at.name)?.value : undefined;
      if (!at || !resource) continue;
      // An assignment on many nodes is refused on each of them for one cause.
      const key = [at.kind, at.name, ...at.path, at.file, reason].join(' ');
      if (!found.has(key)) found.set(key, { ...positionAt(resource, at), message, fix, kind: at.kind, name: at.name });
    }
  }
  return [...found.values()];
}
