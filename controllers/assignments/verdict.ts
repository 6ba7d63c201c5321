import { type Condition, type FieldRef, notReady } from '../../resources/conditions.ts';
import type { Admission, InstanceState } from '../../resources/records/instance.ts';
import type { Hold } from '../../resources/records/record.ts';

/** Why an assignment is not admitted as it is written. */
export interface Objection {
  verdict: Exclude<InstanceState, 'admitted'>;
  condition: Condition;
  hold?: Hold;
}

/** An assignment with its module, before any node is considered. */
export type Wish = Omit<Admission, 'seats' | 'dependsOn' | 'yields'> & { assignment: string; nodeSeats: string[] };

type Path = (string | number)[];

export function refuse(reason: string, message: string, fix: string, at?: FieldRef): Objection {
  return { verdict: 'refused', condition: notReady(reason, message, { fix, at }) };
}

export function inAssignment(name: string, ...path: Path): FieldRef {
  return { kind: 'Assignment', name, path: ['spec', ...path] };
}

export function inModule({ inline, assignment, moduleName }: Pick<Wish, 'inline' | 'assignment' | 'moduleName'>, ...path: Path): FieldRef {
  return inline ? inAssignment(assignment, 'module', ...path) : { kind: 'Module', name: moduleName, path: ['spec', ...path] };
}

export function isObjection(value: object): value is Objection {
  return 'verdict' in value;
}
