import { type Condition, type FieldRef, notReady, type Particulars } from '../../resources/sdk/conditions.ts';
import { type Admission, instanceKey, instances } from '../../resources/records/instance.ts';
import type { Release } from '../../resources/records/release.ts';
import { resources } from '../../resources/records/resource.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';

/** An admitted instance. */
export interface Subject extends Admission {
  key: string;
  assignment: string;
  node: string;
}

/** Why an instance cannot be released. Its last release stands. */
export class ReleaseError extends Error {
  override readonly name = 'ReleaseError';
  readonly condition: Condition;

  constructor(reason: string, message: string, more: Particulars = {}) {
    super(message);
    this.condition = notReady(reason, message, more);
  }
}

export function errorOf({ reason, message, type: _type, status: _status, ...more }: Condition): ReleaseError {
  return new ReleaseError(reason, message, more);
}

export function subjectOf(view: View, key: string): Subject | undefined {
  const instance = view.get(instances, key);
  if (!instance?.admitted || instance.leaving) return undefined;
  return { ...instance.admitted, key, assignment: instance.assignment, node: instance.node };
}

/** Leaving ones too. */
export const instancesById = defineIndex(instances, ({ admitted }) => (admitted ? [admitted.id] : []));

export function subjectsOf(view: View, id: string): Subject[] {
  return view
    .find(instancesById, id)
    .flatMap(({ value: { admitted, leaving, assignment, node } }) =>
      admitted && !leaving ? [{ ...admitted, key: instanceKey(assignment, node), assignment, node }] : [],
    );
}

export function moduleOf(view: View, { moduleName: name, selection, module }: Subject): Release['module'] {
  const base = selection === undefined ? undefined : view.get(resources.Module, name)?.content?.base.files;
  const overlaid = base && Object.keys(module.files).filter((path) => base[path]?.blob !== module.files[path]!.blob);
  return { name, selection, digest: module.digest, overlaid };
}

export function inModule(subject: Subject, ...path: FieldRef['path']): FieldRef {
  return subject.inline
    ? inAssignment(subject, 'module', ...path)
    : { kind: 'Module', name: subject.moduleName, path: ['spec', ...path] };
}

export function inAssignment({ assignment }: { assignment: string }, ...path: FieldRef['path']): FieldRef {
  return { kind: 'Assignment', name: assignment, path: ['spec', ...path] };
}

/** A record's own entry, whatever a user called it. */
export function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
