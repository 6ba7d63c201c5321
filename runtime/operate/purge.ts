import { createInterface } from 'node:readline/promises';
import { readyOf } from '../../resources/conditions.ts';
import { Failure } from '../../resources/failure.ts';
import { duration } from '../../resources/kinds/quantities.ts';
import { didYouMean } from '../../resources/parse/suggest.ts';
import { hostPaths } from '../../resources/paths.ts';
import { resources } from '../../resources/records/resource.ts';
import { databaseOf, type Vault, vaults } from '../../resources/records/vault.ts';
import type { Where } from '../cli/command.ts';
import { callControl, sendRequest } from '../control/control.ts';
import { awaitVault } from './follow.ts';
import { type Mesh, openMesh } from './target.ts';

export interface PurgeOptions extends Where {
  yes?: boolean;
  timeout: string;
}

export async function purge(words: string[], options: PurgeOptions): Promise<void> {
  const timeout = duration.safeParse(options.timeout).data;
  if (timeout === undefined) throw new Failure(`"${options.timeout}" is not a duration.`, 'Write it as 30s or 5m.');
  const [name, ...more] = words
    .join('/')
    .replace(/^assignments?\//i, '')
    .split('/');
  if (more.length > 0) throw new Failure('One id is purged at a time.', `Run \`mesh purge ${name}\`.`);
  const mesh = openMesh(options);
  // The assignment's file may have been deleted a moment ago.
  await callControl(mesh.folder, 'store', 'sync');
  const assigned = assignedIds(mesh);
  const kept = mesh.state
    .list(vaults)
    .flatMap(({ key, value }) => (value && contentsOf(key, value).length > 0 ? [{ id: key, vault: value }] : []));
  if (!name) return list(kept.filter(({ id }) => !assigned.has(id)));

  const user =
    assigned.get(name) ?? [...assigned.values()].find((it) => it === name && !kept.some(({ id }) => id === name));
  if (user)
    throw new Failure(`${name} cannot be purged: the assignment ${user} uses it.`, 'Delete the assignment first.', 1);
  const vault = kept.find(({ id }) => id === name)?.vault;
  if (!vault) {
    const ids = kept.map(({ id }) => id).filter((id) => !assigned.has(id));
    throw new Failure(`Nothing is kept under the id ${name}.`, didYouMean(name, ids, '`mesh purge` lists what is.'), 1);
  }
  const lost = kept
    .filter((it) => it.vault.bindings.some((binding) => holdsData(binding, name, vault)))
    .map(({ id }) => `what it provided to ${id}`);
  process.stderr.write(
    `This deletes for good:\n${[...contentsOf(name, vault), ...lost].map((line) => `  ${line}\n`).join('')}`,
  );
  if (!options.yes) await confirm(name);
  await carryOut(mesh, name, timeout);
}

async function carryOut(mesh: Mesh, id: string, timeout: number): Promise<void> {
  const { at } = await sendRequest(mesh.folder, { kind: 'purge', subject: id });
  const answer = (await awaitVault(mesh, id, timeout, (vault) => (vault.purge?.at ?? 0) >= at))?.purge;
  if (!answer) {
    const cause = readyOf(mesh.state.get(vaults, id)?.conditions);
    const why =
      cause?.status === 'False'
        ? [cause.message, ...(cause.detail ?? [])].join('\n  ')
        : 'The provisions controller has not answered.';
    throw new Failure(`The purge of ${id} is not done yet, and goes on by itself. ${why}`, cause?.fix, 1);
  }
  if (answer.refusal) throw new Failure(answer.refusal.message, answer.refusal.fix, 1);
  process.stdout.write([`Purged ${id}.`, ...(answer.kept ?? [])].map((line) => `${line}\n`).join(''));
}

function list(kept: { id: string; vault: Vault }[]): void {
  if (kept.length === 0) process.stderr.write('Nothing is kept that no assignment uses.\n');
  for (const { id, vault } of kept)
    process.stdout.write(
      `${id}\n${contentsOf(id, vault)
        .map((line) => `  ${line}\n`)
        .join('')}`,
    );
}

function contentsOf(id: string, { nodes, bindings, secrets }: Vault): string[] {
  return [
    ...nodes.map((node) => `${hostPaths.dataOf(id)} on ${node}`),
    ...bindings.map((it) =>
      Object.keys(it.used).length > 0 ? `${databaseOf(it)} in ${it.provider}` : `its binding to ${it.provider}`,
    ),
    ...Object.keys(secrets).map((name) => `the secret ${name}`),
  ];
}

function holdsData({ providerId, used }: Vault['bindings'][number], id: string, { epoch }: Vault): boolean {
  return providerId === id && Object.values(used).includes(epoch);
}

/** By id, the assignment. */
function assignedIds({ state }: Mesh): Map<string, string> {
  const present = state
    .list(resources.Assignment)
    .flatMap(({ value }) => (value && value.deleted === undefined ? [value] : []));
  return new Map(present.map(({ name, spec }) => [spec.id ?? name, name]));
}

async function confirm(id: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Failure('Nothing was deleted: there is no terminal to ask on.', `Run \`mesh purge ${id} --yes\`.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`Type ${id} to go on: `).catch(() => '');
  terminal.close();
  if (answer.trim() !== id) throw new Failure('Nothing was deleted.', undefined, 1);
}
