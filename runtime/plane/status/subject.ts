import { Failure } from '../../../resources/failure.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { instances } from '../../../resources/records/instance.ts';
import { resources } from '../../../resources/records/resource.ts';
import type { Records } from './records.ts';
import { KINDS } from '../../../resources/kinds/index.ts';
import type { Subject, SubjectKind } from '../../protocol/api/status.ts';
import { subjectKindOf, subjectKinds } from '../../protocol/api/wording.ts';

export interface Asked {
  kind: SubjectKind;
  /** Without it, all of the kind. */
  name?: string;
}

/** These are seen through what uses them. Every other kind has a place of its own in the overview and the graph. */
const SUPPORTING: SubjectKind[] = ['Mesh', 'Module', 'Seat', 'Route', 'Secret'];

export const mainKinds = KINDS.filter((kind) => !SUPPORTING.includes(kind));

/** What those who come from kubectl or Compose ask for, and where it is here. */
const elsewhere: [RegExp, string][] = [
  [/^(po|pods?|containers?)$/i, 'Containers belong to instances: `mesh get instances`.'],
  [/^(deploy|deployments?|apps?|stacks?)$/i, 'What runs where is an assignment: `mesh get assignments`.'],
  [/^(svc|services?|ing|ingress(es)?)$/i, 'Names are routes: `mesh get routes`. An assignment lists its ports.'],
  [/^(cron)?jobs?$/i, '`mesh describe assignment NAME` shows its jobs and their last results.'],
  [/^events?$/i, 'Run `mesh events`.'],
];

export function requireKind(word: string): SubjectKind {
  const kind = subjectKindOf(word);
  if (kind) return kind;
  const known = subjectKinds.map((each) => each.toLowerCase());
  throw new Failure(`There is no kind "${word}".`, hintFor(word, known));
}

/**
 * Reads `KIND`, `KIND NAME…` and `KIND/NAME…`. A kind without a name stands for all of that kind.
 * With `records` it also reads `NAME…`, as `mesh logs` does.
 */
export function parseSubjects(words: string[], records?: Records): Asked[] {
  const [first = '', ...rest] = words;
  if (records && !/[/,]/.test(first) && !subjectKindOf(first))
    return words.flatMap((word) => (word.includes('/') ? parseSubjects([word]) : allCalled(word, records)));
  if (!first.includes('/')) {
    const kinds = first.split(',').map(requireKind);
    return kinds.flatMap((kind) => (rest.length > 0 ? rest.map((name) => ({ kind, name })) : [{ kind }]));
  }
  return words.map((word) => {
    const [, kind, name] = /^([^/]+)\/(.+)$/.exec(word) ?? [];
    if (kind && name) return { kind: requireKind(kind), name };
    throw new Failure(`"${word}" is not KIND/NAME.`, 'Write `assignment/web node/hub`, or `assignment web db`.');
  });
}

/** A name that several kinds have stands for all of them, so that a wait leaves out none that was meant. */
function allCalled(name: string, records: Records): Subject[] {
  const kinds = [...new Set(['Assignment', ...mainKinds, 'Route'] as const)];
  const known: Subject[] = [
    ...kinds.flatMap((kind) => records.keys(resources[kind]).map((each) => ({ kind, name: each }))),
    ...records.keys(instances).map((each) => ({ kind: 'Instance' as const, name: each })),
  ];
  const found = known.filter((subject) => subject.name === name);
  if (found.length > 0) return found;
  const words = [...subjectKinds.map((kind) => kind.toLowerCase()), ...known.map((subject) => subject.name)];
  throw new Failure(`There is no kind, assignment, node or route "${name}".`, hintFor(name, [...new Set(words)]), 1);
}

function hintFor(word: string, known: string[]): string {
  return elsewhere.find(([pattern]) => pattern.test(word))?.[1] ?? didYouMean(word.toLowerCase(), known);
}
