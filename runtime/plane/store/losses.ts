// Which changes may take something away. Those are not admitted until the rest of their edit has arrived.
import { equal } from '../../../resources/digest.ts';
import { type AssignmentSpec, kinds, type ModuleSpec } from '../../../resources/kinds/index.ts';
import { referencesOf } from '../../../resources/kinds/references.ts';
import type { ModuleContent } from '../../../resources/kinds/module-content.ts';
import type { Resource as Parsed } from '../../../resources/parse/resource.ts';
import { isMapping } from '../../../resources/parse/values.ts';
import type { Resource } from '../../../resources/records/resource.ts';

/** Whether `after` lacks a field or a file that `before` has, or may run somewhere else or on other data. */
export function takesAway(before: Resource, after: Parsed): boolean {
  if (before.name !== after.name || lacksKey(before.spec, after.spec)) return true;
  if (lacksKey(filesOf(before.content), filesOf(after.content))) return true;
  if (!kinds[after.kind].checksOwnReferences && dropsReference(before, after)) return true;
  if (after.kind === 'Node') return Object.entries(before.labels).some(([key, value]) => after.labels[key] !== value);
  if (after.kind !== 'Assignment') return false;
  const was = before.spec as AssignmentSpec;
  return !equal(placeOf(was), placeOf(after.spec)) || was.holds.some((seat) => !after.spec.holds.includes(seat));
}

/** Whether one of the new assignments may be `standing` under another name, whose own file is about to be deleted. */
export function mayBeRenamed(standing: Resource, arriving: AssignmentSpec[], module?: ModuleContent): boolean {
  const was = standing.spec as AssignmentSpec;
  if (arriving.some(({ id }) => id === (was.id ?? standing.name))) return true;
  const spec = ((was.selection && module?.selections[was.selection]) || module?.base)?.spec;
  const kept = spec ? keptBy(spec) : [];
  if (kept.length === 0) return false;
  return arriving.some(({ module: its, node, nodes }) => {
    if (typeof its === 'string' || typeof was.module === 'string') return its === was.module;
    return equal(kept, keptBy(its)) && (equal([was.node, was.nodes], [node, nodes]) || equal(was.module, its));
  });
}

function dropsReference(before: Resource, after: Parsed): boolean {
  const kept = new Set(referencesOf(after).map(({ kind, name }) => `${kind}/${name}`));
  return referencesOf(before).some(({ kind, name }) => !kept.has(`${kind}/${name}`));
}

function keptBy({ containers, requires }: ModuleSpec): string[] {
  return [...Object.values(containers).flatMap(({ data }) => Object.keys(data)), ...Object.keys(requires)];
}

function placeOf({ id, module, node, nodes, selection, data }: AssignmentSpec): unknown {
  return { id, module: typeof module === 'string' ? module : undefined, node, nodes, selection, data };
}

function filesOf(content: ModuleContent | undefined): Record<string, unknown> {
  const variants = Object.entries({ '': content?.base, ...content?.selections });
  return Object.fromEntries(variants.map(([name, variant]) => [name, variant?.files]));
}

function lacksKey(before: unknown, after: unknown): boolean {
  if (!isMapping(before)) return before !== undefined && after === undefined;
  if (!isMapping(after)) return after === undefined;
  return Object.entries(before).some(([key, value]) =>
    lacksKey(value, Object.hasOwn(after, key) ? after[key] : undefined),
  );
}
