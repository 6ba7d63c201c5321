import { proxyPaths } from '../../../controllers/routes/caddy/paths.ts';
import { resource } from '../../support/memory-mesh.ts';

export const node = (name, spec = {}, labels = undefined) => ({
  [`node-${name}.yaml`]: resource('Node', name, spec, labels),
});
export const assignment = (name, spec) => ({ [`${name}.yaml`]: resource('Assignment', name, spec) });
export const route = (name, spec) => ({ [`route-${name}.yaml`]: resource('Route', name, spec) });
export const ingress = (on) => assignment('hub', { module: 'hub', node: on, holds: ['mesh-ingress'] });
export const caddy = assignment('caddy', { module: 'caddy', nodes: 'all', holds: ['mesh-proxy'] });

/** An assignment of one container with a routed endpoint, `http`. */
export function app(name, { label = name, reach = undefined, container = {}, version = '1', ...spec }) {
  const module = {
    env: { VERSION: version },
    containers: { app: { image: 'busybox:1', ...container } },
    endpoints: { http: { container: 'app', port: 80, route: label } },
  };
  return assignment(name, { module, endpoints: { http: { reach } }, ...spec });
}

/** `hub` holds the ingress, and `ace` and `bee` are relays with endpoints. */
export const threeNodes = {
  ...node('hub', { endpoint: '203.0.113.1', publicDomain: 'hub.example.org' }),
  ...node('ace', { endpoint: '203.0.113.2', publicDomain: 'example.org' }, { role: 'web' }),
  ...node('bee', { endpoint: '203.0.113.3', publicDomain: 'example.org' }, { role: 'web' }),
  ...ingress('hub'),
  ...caddy,
};

export const onWebNodes = { nodes: { matchLabels: { role: 'web' } } };

export function configOf(mesh, on) {
  return JSON.parse(mesh.text(mesh.shape(on, `file:${proxyPaths.config}`).content));
}

/** Where a declaration points the proxy. */
export function pointersIn({ shapes }) {
  return shapes.flatMap(({ type, path }) =>
    type === 'file' && path.includes('/upstreams/') ? [path.split('/').at(-1)] : [],
  );
}
