import { createInterface } from 'node:readline/promises';
import { readyOf } from '../../../resources/sdk/conditions.ts';
import { copyOn, copySubject, isOurs, leftCopies, roundOf, sizeAndAge } from '../../../resources/copies.ts';
import { Failure } from '../../../resources/failure.ts';
import { duration } from '../../../resources/schema/quantities.ts';
import { didYouMean } from '../../../resources/parse/suggest.ts';
import { hostPaths } from '../../../resources/paths.ts';
import { nodes as nodeRecords } from '../../../resources/records/node.ts';
import { resources } from '../../../resources/records/resource.ts';
import { databaseOf, type AppIdentity, appIdentities } from '../../../resources/records/identity.ts';
import type { Where } from '../command.ts';
import { callControl, sendRequest } from '../../protocol/rpc/control.ts';
import { awaitVault } from './follow.ts';
import { type Mesh, openMesh } from './target.ts';

export interface PurgeOptions extends Where {
  yes?: boolean;
  node?: string;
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
    .list(appIdentities)
    .flatMap(({ key, value }) => (value && contentsOf(key, value).length > 0 ? [{ id: key, appIdentity: value }] : []));
  if (!name) return list(kept, assigned, options.node);

  const own = kept.find(({ id }) => id === name) ?? kept.find(({ id }) => assigned.get(id) === name);
  const left = own ? purgeable(own.id, own.appIdentity, options.node) : [];
  if (own && left.length > 0 && (options.node || assigned.has(own.id))) {
    process.stderr.write(
      `This deletes for good:\n${indented(left.map((node) => folderOn(own.id, own.appIdentity, node)))}`,
    );
    if (assigned.has(own.id)) process.stderr.write(`The data that ${assigned.get(own.id)} uses now stays.\n`);
    if (!options.yes) await confirm(own.id, options.node);
    for (const node of left) await purgeCopy(mesh, own.id, node, timeout);
    return;
  }
  if (options.node)
    throw new Failure(`${name} has left no copy behind on ${options.node}.`, '`mesh purge` lists the copies.', 1);

  const user =
    assigned.get(name) ?? [...assigned.values()].find((it) => it === name && !kept.some(({ id }) => id === name));
  if (user)
    throw new Failure(`${name} cannot be purged: the assignment ${user} uses it.`, 'Delete the assignment first.', 1);
  const appIdentity = kept.find(({ id }) => id === name)?.appIdentity;
  if (!appIdentity) {
    const ids = kept.map(({ id }) => id).filter((id) => !assigned.has(id));
    throw new Failure(`Nothing is kept under the id ${name}.`, didYouMean(name, ids, '`mesh purge` lists what is.'), 1);
  }
  const lost = kept
    .filter((it) => it.appIdentity.bindings.some((binding) => holdsData(binding, name, appIdentity)))
    .map(({ id }) => `what it provided to ${id}`);
  process.stderr.write(`This deletes for good:\n${indented([...contentsOf(name, appIdentity), ...lost])}`);
  if (!options.yes) await confirm(name);
  await carryOut(mesh, name, timeout);
}

async function carryOut(mesh: Mesh, id: string, timeout: number): Promise<void> {
  const { at } = await sendRequest(mesh.folder, { kind: 'purge', subject: id });
  const answer = (await awaitVault(mesh, id, timeout, (appIdentity) => (appIdentity.purge?.at ?? 0) >= at))?.purge;
  if (!answer) throw unfinished(mesh, id);
  if (answer.refusal) throw new Failure(answer.refusal.message, answer.refusal.fix, 1);
  process.stdout.write([`Purged ${id}.`, ...(answer.kept ?? [])].map((line) => `${line}\n`).join(''));
}

async function purgeCopy(mesh: Mesh, id: string, node: string, timeout: number): Promise<void> {
  const round = roundOf(mesh.state.get(appIdentities, id)?.value, node);
  const { at } = await sendRequest(mesh.folder, { kind: 'purge', subject: copySubject(id, node) });
  const answered = (appIdentity: AppIdentity): boolean => {
    const left = copyOn(appIdentity, node)?.left;
    return !left || left.refused?.at === at;
  };
  const appIdentity = await awaitVault(mesh, id, timeout, answered);
  if (!appIdentity) throw unfinished(mesh, id);
  const copy = copyOn(appIdentity, node);
  const refusal = copy?.left?.refused?.refusal;
  if (refusal) throw new Failure(refusal.message, refusal.fix, 1);
  if (copy && roundOf(appIdentity, node) === round)
    throw new Failure(`The copy on ${node} is in use again, so it was not deleted.`, undefined, 1);
  const { value, state } = mesh.state.get(nodeRecords, node) ?? {};
  const stays = value && state !== 'left' ? '' : ` ${hostPaths.dataOf(id)} stays on ${node}, which has left the mesh.`;
  process.stdout.write(`Purged the copy of ${id} on ${node}.${stays}\n`);
}

function unfinished({ state }: Mesh, id: string): Failure {
  const cause = readyOf(state.get(appIdentities, id)?.conditions);
  const why =
    cause?.status === 'False'
      ? [cause.message, ...(cause.detail ?? [])].join('\n  ')
      : 'The provisions controller has not answered.';
  return new Failure(`The purge of ${id} is not done yet, and goes on by itself. ${why}`, cause?.fix, 1);
}

/** All of an id that no assignment uses, and of any other the copies that it has left behind. */
function list(kept: { id: string; appIdentity: AppIdentity }[], assigned: Map<string, string>, node?: string): void {
  const entries = kept.flatMap(({ id, appIdentity }) => {
    const copies = purgeable(id, appIdentity, node).map((at) => `${folderOn(id, appIdentity, at)}, left behind`);
    const lines = assigned.has(id) || node ? copies : contentsOf(id, appIdentity);
    return lines.length > 0 ? [`${id}\n${indented(lines)}`] : [];
  });
  if (entries.length === 0) process.stderr.write('Nothing is kept that no assignment uses.\n');
  process.stdout.write(entries.join(''));
}

/** The nodes with a copy that nothing uses. */
function purgeable(id: string, appIdentity: AppIdentity, only?: string): string[] {
  return leftCopies(appIdentity).flatMap(([node, copy]) => (isOurs(id, copy) && node === (only ?? node) ? [node] : []));
}

function folderOn(id: string, appIdentity: AppIdentity, node: string): string {
  const copy = copyOn(appIdentity, node);
  const known = copy?.left && isOurs(id, copy) ? ` (${sizeAndAge(copy, Date.now())})` : '';
  return `${hostPaths.dataOf(id)} on ${node}${known}`;
}

function indented(lines: string[]): string {
  return lines.map((line) => `  ${line}\n`).join('');
}

function contentsOf(id: string, appIdentity: AppIdentity): string[] {
  const { nodes, bindings, secrets } = appIdentity;
  return [
    ...nodes.map((node) => folderOn(id, appIdentity, node)),
    ...bindings.map((it) =>
      Object.keys(it.used).length > 0 ? `${databaseOf(it)} in ${it.provider}` : `its binding to ${it.provider}`,
    ),
    ...Object.keys(secrets).map((name) => `the secret ${name}`),
  ];
}

function holdsData({ providerId, used }: AppIdentity['bindings'][number], id: string, { epoch }: AppIdentity): boolean {
  return providerId === id && Object.values(used).includes(epoch);
}

/** By id, the assignment. */
function assignedIds({ state }: Mesh): Map<string, string> {
  const present = state
    .list(resources.Assignment)
    .flatMap(({ value }) => (value && value.deleted === undefined ? [value] : []));
  return new Map(present.map(({ name, spec }) => [spec.id ?? name, name]));
}

async function confirm(id: string, node?: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Failure(
      'Nothing was deleted: there is no terminal to ask on.',
      `Run \`mesh purge ${id}${node ? ` --node ${node}` : ''} --yes\`.`,
    );
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`Type ${id} to go on: `).catch(() => '');
  terminal.close();
  if (answer.trim() !== id) throw new Failure('Nothing was deleted.', undefined, 1);
}
