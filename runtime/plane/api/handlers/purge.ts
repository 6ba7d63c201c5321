import { copyOn, copySubject, isOurs, leftCopies, roundOf } from '../../../../resources/copies.ts';
import { Failure } from '../../../../resources/failure.ts';
import { didYouMean } from '../../../../resources/parse/suggest.ts';
import { hostPaths } from '../../../../resources/paths.ts';
import { type AppIdentity, appIdentities, databaseOf } from '../../../../resources/records/identity.ts';
import { nodes as nodeRecords } from '../../../../resources/records/node.ts';
import { resources } from '../../../../resources/records/resource.ts';
import { readyOf } from '../../../../resources/sdk/conditions.ts';
import type { Kept, Purgeable, purgeRoutes } from '../../../protocol/api/routes/purge.ts';
import { callControl, sendRequest } from '../../../protocol/rpc/control.ts';
import { requireIdentity } from '../../keys/identity.ts';
import type { Context, Handlers } from '../context.ts';
import { awaitIdentity, listInTurns } from './reading.ts';

interface Inventory {
  /** By id, where anything is kept under it. */
  kept: Map<string, AppIdentity>;
  /** By id, the assignment. */
  assigned: Map<string, string>;
}

export const purgeHandlers: Handlers<typeof purgeRoutes> = {
  async 'GET /v1/purgeable'({ node }, mesh) {
    const { kept, assigned } = await inventoryOf(mesh);
    const all = [...kept].map(([id, appIdentity]): Purgeable =>
      assigned.has(id) || node
        ? { id, scope: 'copies', assignment: assigned.get(id), contents: copiesOf(id, appIdentity, node) }
        : { id, scope: 'all', contents: contentsOf(id, appIdentity) },
    );
    return { items: all.filter(({ contents }) => contents.length > 0) };
  },

  'GET /v1/purgeable/{name}': async ({ name, node }, mesh) => planOf(await inventoryOf(mesh), name, node),

  async 'POST /v1/purgeable/{id}/purge'({ id, node, timeout }, mesh) {
    // The provisions controller refuses what is in use, but nothing would answer for an id that it does not have.
    if (!mesh.state.get(appIdentities, id)) throw nothingKept(id, []);
    return { notes: await (node === undefined ? purgeAll(mesh, id, timeout) : purgeCopy(mesh, id, node, timeout)) };
  },
};

async function inventoryOf({ folder, state }: Context): Promise<Inventory> {
  requireIdentity(folder);
  // The assignment's file may have been deleted a moment ago.
  await callControl(folder, 'store', 'sync');
  const inventory: Inventory = { kept: new Map(), assigned: new Map() };
  for (const { value } of await listInTurns(state, resources.Assignment))
    if (value && value.deleted === undefined) inventory.assigned.set(value.spec.id ?? value.name, value.name);
  for (const { key, value } of await listInTurns(state, appIdentities))
    if (value && contentsOf(key, value).length > 0) inventory.kept.set(key, value);
  return inventory;
}

function planOf({ kept, assigned }: Inventory, name: string, node: string | undefined): Purgeable {
  const id = kept.has(name) ? name : [...kept.keys()].find((each) => assigned.get(each) === name);
  const copies = id === undefined ? [] : copiesOf(id, kept.get(id)!, node);
  if (id !== undefined && copies.length > 0 && (node || assigned.has(id)))
    return { id, scope: 'copies', assignment: assigned.get(id), contents: copies };
  if (node) throw new Failure(`${name} has left no copy behind on ${node}.`, '`mesh purge` lists the copies.', 1);

  const user = assigned.get(name) ?? [...assigned.values()].find((it) => it === name && !kept.has(name));
  if (user)
    throw new Failure(`${name} cannot be purged: the assignment ${user} uses it.`, 'Delete the assignment first.', 1);
  const appIdentity = kept.get(name);
  if (!appIdentity)
    throw nothingKept(
      name,
      [...kept.keys()].filter((each) => !assigned.has(each)),
    );
  const provided = [...kept]
    .filter(([, { bindings }]) => bindings.some((binding) => holdsData(binding, name, appIdentity)))
    .map(([to]): Kept => ({ type: 'provided', to }));
  return { id: name, scope: 'all', contents: [...contentsOf(name, appIdentity), ...provided] };
}

function nothingKept(id: string, known: string[]): Failure {
  return new Failure(`Nothing is kept under the id ${id}.`, didYouMean(id, known, '`mesh purge` lists what is.'), 1);
}

async function purgeAll(mesh: Context, id: string, timeout: number): Promise<string[]> {
  const { at } = await sendRequest(mesh.folder, { kind: 'purge', subject: id });
  const answer = (await awaitIdentity(mesh, id, timeout, (appIdentity) => (appIdentity.purge?.at ?? 0) >= at))?.purge;
  if (!answer) throw unfinished(mesh, id);
  if (answer.refusal) throw new Failure(answer.refusal.message, answer.refusal.fix, 1);
  return answer.kept ?? [];
}

async function purgeCopy(mesh: Context, id: string, node: string, timeout: number): Promise<string[]> {
  const round = roundOf(mesh.state.get(appIdentities, id)?.value, node);
  const { at } = await sendRequest(mesh.folder, { kind: 'purge', subject: copySubject(id, node) });
  const answered = (appIdentity: AppIdentity): boolean => {
    const left = copyOn(appIdentity, node)?.left;
    return !left || left.refused?.at === at;
  };
  const appIdentity = await awaitIdentity(mesh, id, timeout, answered);
  if (!appIdentity) throw unfinished(mesh, id);
  const copy = copyOn(appIdentity, node);
  const refusal = copy?.left?.refused?.refusal;
  if (refusal) throw new Failure(refusal.message, refusal.fix, 1);
  if (copy && roundOf(appIdentity, node) === round)
    throw new Failure(`The copy on ${node} is in use again, so it was not deleted.`, undefined, 1);
  const { value, state } = mesh.state.get(nodeRecords, node) ?? {};
  return value && state !== 'left' ? [] : [`${hostPaths.dataOf(id)} stays on ${node}, which has left the mesh.`];
}

function unfinished({ state }: Context, id: string): Failure {
  const cause = readyOf(state.get(appIdentities, id)?.conditions);
  const why =
    cause?.status === 'False'
      ? [cause.message, ...(cause.detail ?? [])].join('\n  ')
      : 'The provisions controller has not answered.';
  return new Failure(`The purge of ${id} is not done yet, and goes on by itself. ${why}`, cause?.fix, 1);
}

/** The copies that nothing uses. */
function copiesOf(id: string, appIdentity: AppIdentity, only?: string): Kept[] {
  return leftCopies(appIdentity).flatMap(([node, copy]) =>
    isOurs(id, copy) && node === (only ?? node) ? [folderOn(id, appIdentity, node)] : [],
  );
}

function folderOn(id: string, appIdentity: AppIdentity, node: string): Kept {
  const copy = copyOn(appIdentity, node);
  const left = copy?.left && isOurs(id, copy) ? { bytes: copy.left.bytes, usedAt: copy.left.usedAt } : undefined;
  return { type: 'folder', node, path: hostPaths.dataOf(id), left };
}

function contentsOf(id: string, appIdentity: AppIdentity): Kept[] {
  const { nodes, bindings, secrets } = appIdentity;
  return [
    ...nodes.map((node) => folderOn(id, appIdentity, node)),
    ...bindings.map((it): Kept =>
      Object.keys(it.used).length > 0
        ? { type: 'database', name: databaseOf(it), provider: it.provider }
        : { type: 'binding', provider: it.provider },
    ),
    ...Object.keys(secrets).map((name): Kept => ({ type: 'secret', name })),
  ];
}

function holdsData({ providerId, used }: AppIdentity['bindings'][number], id: string, { epoch }: AppIdentity): boolean {
  return providerId === id && Object.values(used).includes(epoch);
}
