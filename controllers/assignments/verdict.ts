import { type Condition, type FieldRef, notReady } from '../../resources/sdk/conditions.ts';
import { closest } from '../../resources/parse/suggest.ts';
import type { Admission, InstanceState } from '../../resources/records/instance.ts';
import type { Hold } from '../../resources/sdk/record.ts';

/** Why an assignment is not admitted as it is written. */
export interface Obstacle {
  verdict: Exclude<InstanceState, 'admitted'>;
  condition: Condition;
  hold?: Hold;
}

/** An assignment with its module, before any node is considered. */
export type ResolvedAssignment = Omit<Admission, 'seats' | 'dependsOn' | 'yields'> & {
  assignment: string;
  nodeSeats: string[];
};

export type Named = Pick<ResolvedAssignment, 'inline' | 'assignment' | 'moduleName'>;

type Path = (string | number)[];

export function refuse(reason: string, message: string, fix: string, at?: FieldRef): Obstacle {
  return { verdict: 'refused', condition: notReady(reason, message, { fix, at }) };
}

/** The way out for a name that is not among those known. */
export function choose(given: string, known: string[], otherwise: string, list = true): string {
  const near = closest(given, known);
  if (near) return `Did you mean "${near}"?`;
  return list && known.length > 0 ? `It has: ${known.join(', ')}. ${otherwise}` : otherwise;
}

export function inAssignment(name: string, ...path: Path): FieldRef {
  return { kind: 'Assignment', name, path: ['spec', ...path] };
}

export function inModule({ inline, assignment, moduleName }: Named, ...path: Path): FieldRef {
  return inline
    ? inAssignment(assignment, 'module', ...path)
    : { kind: 'Module', name: moduleName, path: ['spec', ...path] };
}

export function isObstacle(value: object): value is Obstacle {
  return 'verdict' in value;
}
