import { Failure } from '../../resources/failure.ts';
import { type Kind, kindOf, KINDS } from '../../resources/kinds/index.ts';
import { didYouMean } from '../../resources/parse/suggest.ts';

export type SubjectKind = Kind | 'Instance';

/** What an operator asks about: a resource, an instance, or a seat or route that has no file of its own. */
export interface Subject {
  kind: SubjectKind;
  name: string;
}

export const subjectKinds: SubjectKind[] = [...KINDS, 'Instance'];

export function subjectKindOf(word: string): SubjectKind | undefined {
  return /^instances?$/i.test(word) ? 'Instance' : kindOf(word);
}

export function requireKind(word: string): SubjectKind {
  const kind = subjectKindOf(word);
  if (kind) return kind;
  const known = subjectKinds.map((each) => each.toLowerCase());
  throw new Failure(`There is no kind "${word}".`, didYouMean(word.toLowerCase().replace(/s$/, ''), known));
}

/** Reads `KIND`, `KIND NAME…` and `KIND/NAME…`. A kind without a name stands for all of that kind. */
export function parseSubjects(words: string[]): { kind: SubjectKind; name?: string }[] {
  const [first = '', ...rest] = words;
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

export function refOf({ kind, name }: Subject): string {
  return `${kind.toLowerCase()}/${name}`;
}

export function plural(kind: SubjectKind): string {
  return kind === 'Mesh' ? 'meshes' : `${kind.toLowerCase()}s`;
}
