import { installs } from '../../../resources/records/install.ts';
import type { Where } from '../command.ts';
import { controllerNames } from '../../plane/reconcile/names.ts';
import { openMesh } from '../../plane/status/open.ts';
import { Records } from '../../plane/status/records.ts';
import { namesOf } from '../../plane/status/subjects.ts';
import { subjectKindOf, subjectKinds } from '../../plane/status/subject.ts';

/** What a shell may offer for an argument of this sort, after the arguments before it. */
export function candidates(sort: string, before: string[], typed: string, where: Where): string[] {
  const kinds = subjectKinds.map((kind) => kind.toLowerCase());
  const named = (word: string): string[] => namesIn(where, word);
  const [first] = before;
  if (sort === 'controller') return [...controllerNames];
  if (sort === 'job' || sort === 'capability')
    return first === undefined ? actionsOf(where, sort === 'job' ? 'jobs' : 'capabilities') : [];
  if (sort !== 'subject') return named(sort);
  if (first !== undefined && !first.includes('/')) return named(first);
  const [kind = '', name] = typed.split('/');
  if (name !== undefined) return named(kind).map((each) => `${kind}/${each}`);
  return first === undefined
    ? kinds
    : kinds.flatMap((each) => (each.startsWith(typed) ? named(each).map((it) => `${each}/${it}`) : []));
}

function namesIn(where: Where, word: string): string[] {
  const kind = subjectKindOf(word);
  if (!kind) return [];
  const records = new Records(openMesh(where).state);
  return namesOf(records, kind).filter(
    (name) => kind === 'Instance' || records.resource(kind, name)?.deleted === undefined,
  );
}

/** As `ASSIGNMENT/NAME`. */
function actionsOf(where: Where, sort: 'jobs' | 'capabilities'): string[] {
  const records = new Records(openMesh(where).state);
  return namesOf(records, 'Assignment').flatMap((assignment) => {
    const install = records.value(installs, records.instancesOf(assignment)[0] ?? '');
    return Object.keys(install?.[sort] ?? {}).map((name) => `${assignment}/${name}`);
  });
}
