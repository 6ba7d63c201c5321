import { expect } from 'chai';
import { digestOfBytes } from '../../../resources/digest.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import { app, described, file, judged, proxies, routed, twoNodes } from '../../runtime/cli/describe/meshes.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';

const web = app('web', { nodes: 'all', module: routed('web'), endpoints: { http: { reach: 'public' } } });
const holding = (module, seat) => file('Assignment', module, { module, nodes: 'all', holds: [seat] });
const store = {
  ...twoNodes,
  ...proxies,
  ...holding('dnsmasq', 'mesh-resolver'),
  ...holding('wireguard', 'mesh-overlay'),
  ...web,
};
const probes = (mesh, node) => mesh.shapes(node).flatMap(({ when }) => when?.probe?.https ?? []);
const checked = (mesh, node) => mesh.shapes(node, 'service').flatMap(({ name, health }) => (health ? [name] : []));

describe("a route's probe", () => {
  it('is one for a name however many share it, at the serving node, and names the way when it fails', async () => {
    const mesh = await memoryMesh(store);
    expect(probes(mesh, 'ace')).to.eql([]);
    // The public name has no certificate yet.
    expect(probes(mesh, 'hub').map(({ name, path }) => name + path)).to.eql(['web.hub.internal/']);

    const failed = { state: 'failed', reason: 'BadGateway', message: 'the answer is 502' };
    mesh.answer = (_node, { when }) => (when?.probe?.https ? failed : undefined);
    await mesh.settle();
    expect(mesh.ready(upstreams, 'web.ace.http').message).to.include(
      'https://web.hub.internal/ fails on hub: the answer is 502. It goes through the tunnel to the proxy on ace',
    );

    await mesh.save(app('web', { module: routed('web') }));
    await mesh.link('ace', {}, { connected: false, since: 0 });
    expect(described(mesh)).to.include('1 problem');
    expect(judged(mesh, 'all', { skipAway: true }).findings).to.eql([]);
  });

  it('waits for a host that knows probes, as do the checks of daemons, which change no service definition', async () => {
    const old = { capability: undefined };
    const mesh = await memoryMesh(store, { profiles: { hub: old, ace: old } });
    expect([probes(mesh, 'hub'), checked(mesh, 'hub'), judged(mesh, 'all').findings]).to.eql([[], [], []]);
    // The service that waits for a poweroff runs nothing, and gets a longer time to stop.
    const running = () => mesh.shapes('hub').filter(({ id }) => id !== 'service:mesh-shutdown');
    // The host now writes its own scripts, which restart nothing.
    const isOwn = ({ path, restarts = [] }) =>
      /\.sh$|^\/etc\/resolv\.conf$/.test(path) && !restarts.some((id) => id.startsWith('service:'));
    const textOf = ({ content, keys, equivalentTo }) => keys ?? equivalentTo ?? digestOfBytes(mesh.text(content));
    const lasting = () => running().flatMap((it) => it.run ?? (it.type === 'file' && !isOwn(it) ? textOf(it) : []));
    const before = lasting();
    await mesh.link('hub', { capability: 1 });
    expect(probes(mesh, 'hub')).to.have.length(1);
    expect(checked(mesh, 'hub')).to.eql(['mesh-overlay', 'mesh-proxy', 'mesh-resolver']);
    expect(lasting()).to.eql(before);
  });
});
