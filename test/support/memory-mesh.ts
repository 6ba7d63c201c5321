import { readyOf } from '../../resources/sdk/conditions.ts';
import { declarations } from '../../resources/records/declaration.ts';
import { profiles, requestKey, requests } from '../../resources/records/link.ts';
import { documentOf } from '../../resources/sdk/record.ts';
import { storeStatus } from '../../resources/records/resource.ts';
import { builtinText } from '../../appliers/builtin/content.ts';
import { family as debian } from '../../appliers/debian/family.ts';
import { isBuiltin } from '../../resources/shapes/builtin.ts';
import { isSecret } from '../../resources/shapes/text.ts';
import { createIdentity } from '../../runtime/plane/keys/identity.ts';
import { createSealer } from '../../runtime/plane/keys/sealer.ts';
import { refusalsIn } from '../../runtime/plane/reconcile/refusals.ts';
import { DryRun } from '../../runtime/plane/reconcile/dry-run.ts';
import { fakeProfile } from '../../runtime/plane/reconcile/fake-host.ts';
import { memoryState } from '../../runtime/plane/state/memory.ts';
import { admitStore } from '../../runtime/plane/store/admit.ts';
import { scratch, writeFiles } from './folder.ts';

/** A resource as the text of a file. */
export function resource(kind, name, spec = {}, labels = undefined) {
  return `${JSON.stringify({ apiVersion: 'mesh/v1', kind, metadata: { name, labels }, spec }, null, 2)}\n`;
}

let identity;

/**
 * The real store loader and the real stages, in memory, against hosts that confirm what `answer` lets them.
 * `profiles` changes a node's profile, by name; `null` leaves it unjoined. A stage that throws fails the test.
 */
export async function memoryMesh(files, options = {}) {
  identity ??= await createIdentity(scratch());
  const store = scratch();
  const state = memoryState();
  const sealer = createSealer(identity.secretKey);
  const errors = [];
  const given = { ...options.profiles };

  const mesh = {
    store,
    state,
    identity,
    dryRun: undefined,
    /** `(node, shape) => undefined | 'pending' | {state, message, facts}`. Set it, then `settle`. */
    answer: options.answer,
    /** Every declaration that a host was given, in order. */
    history: [],

    /** Writes files (`null` deletes) as one edit, and settles. */
    async save(changes, horizon = undefined) {
      writeFiles(store, changes);
      await admitStore(store, state, { sealer, identity });
      await mesh.settle(horizon);
    },
    /** Lets up to `horizon` milliseconds pass where a stage waits for a time (default: two minutes). */
    async settle(horizon = undefined) {
      await mesh.dryRun.settle(horizon);
      if (errors.length > 0) throw errors.splice(0)[0];
    },
    async pass(milliseconds) {
      mesh.dryRun.now += milliseconds;
      await mesh.settle();
    },
    /** Every controller starts again from what it had saved. */
    async restart() {
      mesh.dryRun.restart();
      await mesh.settle();
    },
    async request(kind, subject, requestOptions = undefined) {
      const key = requestKey(kind, subject);
      const value = { kind, subject, at: mesh.dryRun.now, options: requestOptions };
      await state.put(requests.journal, [{ type: requests, key, document: documentOf(requests, key, value) }]);
      await mesh.settle();
    },
    holds: () =>
      mesh.dryRun.runners.flatMap(({ stage }) => state.list(stage.writes).flatMap(({ holds = [] }) => holds)),
    async confirm() {
      for (const { id } of mesh.holds()) await mesh.request('confirm', id);
    },
    /** Changes a node's profile, or its presence, and settles. */
    async link(node, profile = {}, presence = {}) {
      const before = state.get(profiles, node)?.value;
      const whole = { ...(before?.profile ?? fakeProfile(node)), ...profile };
      const value = { connected: true, since: mesh.dryRun.now, from: '192.0.2.1', ...presence, profile: whole };
      await state.put(profiles.journal, [{ type: profiles, key: node, document: documentOf(profiles, node, value) }]);
      await mesh.settle();
    },

    record: (type, key) => state.get(type, key),
    value: (type, key) => state.get(type, key)?.value,
    ready: (type, key) => readyOf(state.get(type, key)?.conditions),
    declaration: (node) => state.get(declarations, node)?.value?.declaration,
    shapes: (node, type = undefined) =>
      (mesh.declaration(node)?.shapes ?? []).filter((shape) => !type || shape.type === type),
    shape: (node, id) => mesh.shapes(node).find((shape) => shape.id === id),
    /** Any content or text as a string, secrets opened. What a host ships is as on a machine of `family`. */
    text: (content, family = debian) =>
      typeof content === 'string'
        ? content
        : isBuiltin(content)
          ? builtinText(content, family)
          : isSecret(content)
            ? sealer.open(content)
            : Buffer.from(state.content.get(content.blob)).toString(),
    /** What `mesh validate` would say. */
    problems: async () => [...state.get(storeStatus, 'store').value.problems, ...(await refusalsIn(state))],
  };

  mesh.dryRun = await DryRun.open(state, sealer, {
    mesh: identity.id,
    profile: (node) => (given[node] === null ? undefined : { ...fakeProfile(node), ...given[node] }),
    answer: (node, shape) => mesh.answer?.(node, shape),
    failed: (stage, key, error) => errors.push(new Error(`${stage}/${key}: ${error.message}`, { cause: error })),
    declared: (node) => mesh.history.push(mesh.declaration(node)),
  });
  await mesh.save(files);
  return mesh;
}
