import { ownerIds } from '../../portable/accounts.ts';
import { must } from './folders.ts';
import type { ImageFiles } from './image-files.ts';

export interface Owner {
  uid: number;
  gid: number;
}

export const ROOT: Owner = { uid: 0, gid: 0 };

/** What `user[:group]` means in an image. */
export async function userIn(files: ImageFiles, written: string): Promise<Owner | undefined> {
  const [user = '', group] = written.split(':');
  if (user === '') return ROOT;
  const isNumber = (word: string): boolean => /^\d+$/.test(word);
  const entry = async (file: string, word: string): Promise<string[] | undefined> =>
    (await files.text(file))
      .split('\n')
      .map((line) => line.split(':'))
      .find((fields) => fields[isNumber(word) ? 2 : 0] === word);
  const account = isNumber(user) && group ? undefined : await entry('/etc/passwd', user);
  const uid = Number(isNumber(user) ? user : account?.[2]);
  const gid = Number(!group ? (account?.[3] ?? 0) : isNumber(group) ? group : (await entry('/etc/group', group))?.[2]);
  return Number.isInteger(uid) && Number.isInteger(gid) ? { uid, gid } : undefined;
}

/** A data directory's `owner` is one of the machine's, as for any directory. */
export async function declaredOwner(written: string): Promise<Owner> {
  const { uid = 0, gid = 0 } = await ownerIds(written);
  return { uid, gid };
}

/** Gives to one owner what another has, or everything. The folder itself comes last, and so shows that it is done. */
export async function changeOwner(folder: string, to: Owner, from?: Owner): Promise<void> {
  const each = (test: string[], owner: string): Promise<void> =>
    must(['find', folder, '-xdev', '-depth', ...test, '-exec', 'chown', '-h', owner, '{}', '+']);
  if (!from) return each([], `${to.uid}:${to.gid}`);
  if (from.gid !== to.gid) await each(['-user', `${from.uid}`, '-group', `${from.gid}`], `:${to.gid}`);
  if (from.uid !== to.uid) await each(['-user', `${from.uid}`], `${to.uid}`);
}
