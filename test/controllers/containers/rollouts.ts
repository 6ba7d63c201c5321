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
