import { stageWriters } from '../../../resources/records/index.ts';
import { subjectKindOf, subjectKinds } from '../../protocol/api/wording.ts';
import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';

/** What a shell may offer for an argument of this sort, after the arguments before it. */
export async function candidates(sort: string, before: string[], typed: string, where: Where): Promise<string[]> {
  const kinds = subjectKinds.map((kind) => kind.toLowerCase());
  const named = async (word: string): Promise<string[]> => {
    const kind = subjectKindOf(word);
    return kind ? (await apiOf(where).call('GET /v1/names', { kind })).names : [];
  };
  const refs = async (word: string): Promise<string[]> => (await named(word)).map((name) => `${word}/${name}`);
  const [first] = before;
  if (sort === 'controller') return stageWriters.filter((writer) => writer !== 'link');
  if (sort === 'job' || sort === 'capability') {
    if (first !== undefined) return [];
    return (await apiOf(where).call('GET /v1/action-names', { sort: sort === 'job' ? 'jobs' : 'capabilities' })).names;
  }
  if (sort !== 'subject') return named(sort);
  if (first !== undefined && !first.includes('/')) return named(first);
  const [kind = '', name] = typed.split('/');
  if (name !== undefined) return refs(kind);
  if (first === undefined) return kinds;
  return (await Promise.all(kinds.filter((each) => each.startsWith(typed)).map(refs))).flat();
}
