import { definitionOf } from '../../../controllers/containers/exclusive.ts';
import { digestOfBytes } from '../../../resources/digest.ts';
import { backends } from '../../../resources/records/backend.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { app, pointersIn, threeNodes } from '../routes/stores.ts';

export const KEY = 'web.ace';
export const stateful = { data: { files: { path: '/data' } } };
export const failed = {
  state: 'failed',
  reason: 'CrashLoop',
  message: 'it exits',
  facts: { wasReady: false, logs: ['no such table'] },
};

export const versionsIn = ({ shapes }) =>
  shapes.flatMap(({ type, env }) => (type === 'container' ? [env.VERSION] : [])).sort();
export const versions = (mesh, on = 'ace') => versionsIn(mesh.declaration(on));
export const stateOf = (mesh, key = KEY) => mesh.record(backends, key)?.state;
export const answering =
  (version, answer, only = undefined) =>
  (on, shape) =>
    shape.type === 'container' && shape.env.VERSION === version && (!only || on === only) ? answer : undefined;
export const pending =
  (part) =>
  (_on, { id }) =>
    id.includes(part) ? 'pending' : undefined;

export async function running(options = {}) {
  const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace', ...options }) });
  mesh.history.length = 0;
  return mesh;
}

/** What the declarations of a node went through, as `versions > number of pointers`. */
export function steps(mesh, on = 'ace') {
  const all = mesh.history
    .filter((it) => it.node === on)
    .map((it) => {
      const draining = it.shapes.some(({ id }) => id.includes('drain/')) ? ' draining' : '';
      return `${versionsIn(it)} > ${pointersIn(it).length}${draining}`;
    });
  return all.filter((step, index) => step !== all[index - 1]);
}

export const sha = (text) => `sha256:${digestOfBytes(text)}`;

/**
 * Hosts that say which image each container runs. `tags` has what a name means, by node or for all; an image is
 * `pulled` unless it says otherwise. `also` is a further answer.
 */
export function withImages(tags, also = undefined) {
  const running = new Map();
  return (on, shape) => {
    const more = also?.(on, shape);
    if (shape.type !== 'container' || more === 'pending' || more?.reason === 'StartFailed') return more;
    const { content = shape.image, pulled = true, volumes = [] } = tags[on]?.[shape.image] ?? tags[shape.image] ?? {};
    const meant = shape.pin ?? { id: sha(content), digest: pulled ? sha(`digest of ${content}`) : undefined };
    const key = `${on} ${definitionOf(shape)}`;
    if (!running.has(key)) running.set(key, { name: shape.image, id: meant.id, digest: meant.digest, pulled });
    const address = `10.208.0.${parseInt(digestOfBytes(shape.id).slice(0, 2), 16)}`;
    return {
      ...more,
      facts: { address, image: running.get(key), volumes, ran: true, containerId: key, ...more?.facts },
    };
  };
}
