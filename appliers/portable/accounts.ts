import { readFileSync } from 'node:fs';
import { Failure } from '../../resources/failure.ts';
import { run } from '../program.ts';

export interface Ids {
  uid?: number;
  gid?: number;
}

export function isPrivileged(): boolean {
  return process.getuid?.() === 0;
}

/** The numbers of `user[:group]`. None where the host has no privilege to give anything away. */
export async function ownerIds(owner: string | undefined): Promise<Ids> {
  if (owner === undefined || !isPrivileged()) return {};
  const [user = '', group] = owner.split(':');
  const numberOf = async (table: Table, name: string): Promise<number> =>
    Number(/^\d+$/.test(name) ? name : (await requireEntry(table, name))[2]);
  return { uid: await numberOf('passwd', user), gid: group === undefined ? undefined : await numberOf('group', group) };
}

/** How to start a program as `user[:group]`. */
export async function loginOf(owner: string): Promise<Ids & { env: Record<string, string> }> {
  const [user = ''] = owner.split(':');
  const [name = user, , number = user, group = number, , home = '/'] = /^\d+$/.test(user)
    ? ((await findEntry('passwd', user)) ?? [])
    : await requireEntry('passwd', user);
  const env = { USER: name, LOGNAME: name, HOME: home };
  if (isPrivileged()) return { uid: Number(number), gid: (await ownerIds(owner)).gid ?? Number(group), env };
  if (Number(number) === process.getuid?.()) return { env };
  throw new Failure(`this host has no privilege to run a command as ${owner}`, 'Run the host as root.');
}

type Table = 'passwd' | 'group';

async function requireEntry(table: Table, name: string): Promise<string[]> {
  const entry = await findEntry(table, name);
  if (entry) return entry;
  const what = table === 'passwd' ? 'user' : 'group';
  throw new Failure(
    `this machine has no ${what} "${name}"`,
    `Install the package that makes the ${what}, or give its number.`,
  );
}

/** The file first, which costs no process, and then wherever else the machine keeps accounts. */
async function findEntry(table: Table, name: string): Promise<string[] | undefined> {
  const find = (text: string): string[] | undefined =>
    text
      .split('\n')
      .map((line) => line.split(':'))
      .find((fields) => fields[0] === name || fields[2] === name);
  return find(readFileSync(`/etc/${table}`, 'utf8')) ?? find((await run(['getent', table, name])).stdout);
}
