import { compare } from '../../../resources/digest.ts';
import { KINDS } from '../../../resources/kinds/index.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { profiles } from '../../../resources/records/link.ts';
import { names } from '../../../resources/records/node.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import { type Resource, resources, storeStatus } from '../../../resources/records/resource.ts';
import { type Route, routes } from '../../../resources/records/route.ts';
import { recordTypes } from '../../../resources/records/index.ts';
import type { Prediction } from '../../protocol/api/routes/diff.ts';
import type { Finding } from '../../protocol/api/status.ts';
import { refOf, sentenceOf } from '../../protocol/api/wording.ts';
import { findingsOf } from '../status/findings.ts';
import { holdsIn } from '../status/holds.ts';
import { Records } from '../status/records.ts';
import { survey } from '../status/survey.ts';
import type { Identity } from '../keys/identity.ts';
import { createSealer } from '../keys/sealer.ts';
import { runDry } from '../reconcile/main.ts';
import { memoryState } from '../state/memory.ts';
import type { State } from '../state/state.ts';
import { admitStore, type UploadedStore } from '../store/main.ts';
import { changesOn, Passage } from './shapes.ts';

export interface LiveMesh {
  state: State;
  identity: Identity;
  listen?: string;
  now?: number;
}

/**
 * Runs the production stages on a copy of the state, first as it is and then with `draft` as the store, so that what is
 * already on its way to the machines is not taken for an effect of `draft`.
 */
export async function predict(
  { state: live, identity, listen, now = Date.now() }: LiveMesh,
  draft: string | UploadedStore,
): Promise<Prediction> {
  const state = memoryState(live);
  // A copy is made when a type is first read. All at once, so that they are of one moment.
  for (const type of recordTypes) state.keys(type);
  const sealer = createSealer(identity.secretKey);
  const options = { mesh: identity.id, listen, now, profile: () => undefined };
  await state.put(storeStatus.journal, []);
  await runDry(state, sealer, options);
  const before = snapshot(state);

  await admitStore(draft, state, { identity, sealer });
  const passage = new Passage(before);
  await runDry(state, sealer, {
    ...options,
    declared: (node) => passage.note(node, state.get(declarations, node)?.value),
  });
  const after = new Records(state);

  const nodes = union(before.keys(declarations), after.keys(declarations)).flatMap((node) => {
    const presence = before.value(profiles, node);
    const changes = presence ? changesOn(node, { before, after, passage, content: state.content }) : [];
    return changes.length > 0 ? [{ node, connected: presence?.connected ?? false, changes }] : [];
  });
  const heldNow = new Set(holdsIn(before).map(({ id }) => id));
  const held = holdsIn(after).flatMap(({ id, message }) => (heldNow.has(id) ? [] : [message]));
  const told = new Set(
    holdsIn(after).flatMap(({ id, message, summary }) => (heldNow.has(id) ? [] : [message, summary])),
  );
  return {
    resources: resourceChanges(before, after),
    nodes,
    names: nameChanges(before, after),
    dns: dnsChanges(before, after),
    held,
    troubles: newTroubles(before, after).filter(({ trouble }) => !told.has(trouble.cause.message)),
  };
}

function snapshot(state: State): Records {
  const tables = new Map(recordTypes.map((type) => [type.name, new Map(state.list(type).map((it) => [it.key, it]))]));
  return new Records({
    get: <T>(type: RecordType<T>, key: string) => tables.get(type.name)?.get(key) as Document<T> | undefined,
    keys: (type) => [...(tables.get(type.name)?.keys() ?? [])],
  });
}

function resourceChanges(before: Records, after: Records): Prediction['resources'] {
  const standing = (resource?: Resource): Resource | undefined =>
    resource?.deleted === undefined ? resource : undefined;
  return KINDS.flatMap((kind) =>
    after.keys(resources[kind]).flatMap((name) => {
      const [was, is] = [standing(before.resource(kind, name)), standing(after.resource(kind, name))];
      if (was?.generation === is?.generation) return [];
      return [
        {
          resource: refOf({ kind, name }),
          change: !was ? ('added' as const) : is ? ('changed' as const) : ('removed' as const),
        },
      ];
    }),
  );
}

function nameChanges(before: Records, after: Records): Prediction['names'] {
  const [was, is] = [before, after].map((records) => {
    const { suffix, nodes = [], routes: routed = [] } = records.value(names, 'mesh') ?? {};
    const addresses = new Map<string, string>();
    for (const { name, address } of [...nodes.map((it) => ({ ...it, name: `${it.name}.${suffix}` })), ...routed]) {
      addresses.set(name, addresses.has(name) ? `${addresses.get(name)}, ${address}` : address);
    }
    return addresses;
  }) as [Map<string, string>, Map<string, string>];
  return union([...was.keys()], [...is.keys()])
    .map((name) => ({ name, from: was.get(name), to: is.get(name) }))
    .filter(({ from, to }) => from !== to);
}

function dnsChanges(before: Records, after: Records): Prediction['dns'] {
  const needs = (records: Records): Map<string, Route['dns'][number]> =>
    new Map(
      records
        .list(routes)
        .flatMap(({ value }) => value?.dns ?? [])
        .map((it) => [`${it.name} ${it.value ?? it.node}`, it]),
    );
  const [was, is] = [needs(before), needs(after)];
  return union([...was.keys()], [...is.keys()]).flatMap((key) =>
    was.has(key) === is.has(key) ? [] : [{ ...(is.get(key) ?? was.get(key)!), needed: is.has(key) }],
  );
}

function newTroubles(before: Records, after: Records): Finding[] {
  const [was, is] = [before, after].map((records) => {
    const { statuses, loose } = survey(records);
    const all = statuses.flatMap((status) => status.troubles.map((trouble) => ({ ref: refOf(status), trouble })));
    // The rest would be about what the dry run's hosts made up.
    return [...loose.map((trouble) => ({ ref: undefined, trouble })), ...all].filter(
      ({ trouble }) =>
        trouble.gravity === 'blocked' || trouble.away || (!trouble.cause.shape && trouble.gravity === 'fault'),
    );
  });
  const known = new Set(was!.map(({ ref, trouble }) => `${ref} ${sentenceOf(trouble)}`));
  return findingsOf(is!.filter(({ ref, trouble }) => !known.has(`${ref} ${sentenceOf(trouble)}`)));
}

function union(a: string[], b: string[]): string[] {
  return [...new Set([...a, ...b])].sort(compare);
}
