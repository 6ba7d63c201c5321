import { expect } from 'chai';
import { backends } from '../../../resources/records/backend.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { app, assignment, node, onWebNodes, pointersIn, threeNodes } from '../routes/stores.ts';
import { answering, failed, KEY, pending, running, stateful, stateOf, steps, versions } from './rollouts.ts';

describe("an instance's containers", () => {
  it('publish no port unless their assignment binds one', async () => {
    const module = {
      containers: { app: { image: 'busybox:1' } },
      endpoints: { http: { container: 'app', port: 80, route: 'web' }, ssh: { container: 'app', port: 22 } },
    };
    const web = (endpoints) => assignment('web', { node: 'ace', module, endpoints });
    const mesh = await memoryMesh({ ...threeNodes, ...web({ http: { reach: 'public' } }) });
    expect(mesh.shapes('ace', 'container')[0].ports).to.equal(undefined);
    await mesh.save(web({ http: { reach: 'public' }, ssh: { reach: 'public', port: 2222 } }));
    expect(mesh.shapes('ace', 'container').flatMap(({ ports }) => ports.map(({ port }) => port))).to.eql([2222]);
  });

  it('wait for the filter where only that keeps a published port from the world', async () => {
    const module = { containers: { app: { image: 'busybox:1' } }, endpoints: { db: { container: 'app', port: 5432 } } };
    const db = (reach) => assignment('db', { node: 'ace', module, endpoints: { db: { reach, port: 5432 } } });
    const filter = assignment('nftables', { node: 'ace', module: 'nftables', holds: ['mesh-filter'] });
    const mesh = await memoryMesh({ ...threeNodes, ...filter, ...db('mesh') });
    expect(mesh.shapes('ace', 'container')[0].needs).to.eql([{ id: mesh.shape('ace', 'service:mesh-filter').id }]);
    await mesh.save(db('public'));
    expect(mesh.shapes('ace', 'container')[0].needs).to.equal(undefined);
  });

  it("are on their team's network", async () => {
    const mesh = await memoryMesh({
      ...threeNodes,
      ...app('one', { node: 'ace', team: 'red' }),
      ...app('two', { node: 'ace' }),
    });
    expect(mesh.shapes('ace', 'container').map(({ networks }) => networks.map(({ name }) => name))).to.eql([
      ['mesh-red'],
      ['mesh-default'],
    ]);
  });

  it('get no more requests before they go', async () => {
    const mesh = await running();
    await mesh.save({ 'web.yaml': null });
    expect(steps(mesh)).to.eql(['1 > 0', '1 > 0 draining', ' > 0']);
    expect(mesh.record(backends, KEY)).to.equal(undefined);
  });

  it('are all drained when it is deleted in the middle of a rollout', async () => {
    const mesh = await running();
    mesh.answer = pending('drain/');
    await mesh.save(app('web', { node: 'ace', version: '2' }), 1);
    await mesh.save({ 'web.yaml': null }, 1);
    expect([stateOf(mesh), ...versions(mesh)]).to.eql(['emptying', '1', '2']);
    await mesh.settle();
    expect(versions(mesh)).to.eql([]);
  });

  it('come with what Podman needs to start them after a reboot', async () => {
    const runtime = { name: 'podman', version: '5' };
    const profiles = { ace: { runtime }, bee: { runtime, serviceManager: 'openrc' } };
    const mesh = await memoryMesh(
      { ...threeNodes, ...app('web', { nodes: 'all' }), ...app('blog', onWebNodes) },
      { profiles },
    );
    const enabled = (on) =>
      mesh.shapes(on, 'service').flatMap(({ name, state }) => (state === 'enabled' ? [name] : []));
    expect(['hub', 'ace', 'bee'].map(enabled)).to.eql([[], ['podman-restart'], ['mesh-containers']]);
  });

  it('stop while it is suspended', async () => {
    const mesh = await running({ container: stateful });
    const before = mesh.shapes('ace', 'container');
    await mesh.save(app('web', { node: 'ace', container: stateful, suspend: true }));
    expect([mesh.ready(backends, KEY).reason, ...versions(mesh)]).to.eql(['Suspended']);
    await mesh.save(app('web', { node: 'ace', container: stateful }));
    expect(mesh.shapes('ace', 'container')).to.eql(before);
  });

  it('keep their route through a crash, since the host brings them back by itself', async () => {
    const mesh = await running();
    mesh.answer = answering('1', { ...failed, facts: { wasReady: true } });
    await mesh.settle();
    expect(mesh.ready(backends, KEY).reason).to.equal('CrashLoop');
    expect(pointersIn(mesh.declaration('ace'))).to.have.length(1);
  });

  it("first wait for the node's resolver, but no more than a minute", async () => {
    const dnsmasq = assignment('dnsmasq', { module: 'dnsmasq', node: 'ace', holds: ['mesh-resolver'] });
    const mesh = await memoryMesh(node('ace', { endpoint: '203.0.113.2' }), {
      answer: (_on, { type }) => (type === 'service' || type === 'action' ? 'pending' : undefined),
    });
    await mesh.save({ ...dnsmasq, ...app('web', { node: 'ace' }) }, 1000);
    expect([mesh.ready(backends, KEY).reason, ...versions(mesh)]).to.eql(['Resolver']);
    await mesh.pass(60_000);
    expect(versions(mesh)).to.eql(['1']);
  });
});
