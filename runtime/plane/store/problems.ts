// The problems that the store reports for a resource, beyond those that the parser finds.
import { type Kind, kinds } from '../../../resources/kinds/index.ts';
import type { Named } from '../../../resources/parse/guess.ts';
import { startOf } from '../../../resources/parse/problem.ts';
import type { Resource } from '../../../resources/parse/resource.ts';
import type { Position, Problem } from '../../../resources/records/resource.ts';
import type { Unit } from './unit.ts';

/** A unit's problems, each once for every resource that it is about. */
export function problemsOf(unit: Unit): Problem[] {
  return unit.problems.flatMap(({ resources, ...problem }) =>
    resources.length > 0 ? resources.map((named) => ({ ...problem, ...named })) : [problem],
  );
}

export function duplicate(resource: Resource, standing: Pick<Resource, 'file' | 'positions'>): Problem {
  const { kind, name } = resource;
  const { file, line } = startOfResource(standing);
  const message = kinds[kind].singleton
    ? `a store has one ${kind}, and there is one at ${file}:${line}`
    : `${kind} "${name}" is already defined at ${file}:${line}`;
  const fix = kinds[kind].singleton
    ? 'Remove one of them.'
    : 'Rename or remove one of them. Until then, this one is not used.';
  return { ...startOfResource(resource), kind, name, message, fix };
}

export function startOfResource({ file, positions }: Pick<Resource, 'file' | 'positions'>): Position {
  const [line, column] = positions['metadata.name'] ?? [1, 1];
  return { file, line, column };
}

/** The problem of a file, as it concerns a resource that was in it and cannot be found in it now. */
export function keptBecause(unit: Unit, { kind, name }: Named): Problem {
  const { resources: _about, ...problem } = unit.problems.find((each) => each.resources.length === 0) ??
    unit.problems.at(-1) ?? {
      ...startOf(unit.path),
      resources: [],
      message: `this file has no resource in it, which may be a failed save, so ${kind} "${name}" is kept`,
      fix: 'Put its text back, or delete the file to remove what it held.',
    };
  return { ...problem, kind, name };
}

export function damagedRecord(kind: Kind, name: string): Problem {
  const message = `the state's copy of ${kind} "${name}" is damaged, and no file defines it`;
  return {
    ...startOf('.'),
    kind,
    name,
    message,
    fix: 'Put its file back. Once that has been read, it can be deleted again.',
  };
}
