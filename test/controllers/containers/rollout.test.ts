import { expect } from 'chai';
import { backends } from '../../../resources/records/backend.ts';
import { releases } from '../../../resources/records/release.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { app, assignment, node, onWebNodes, pointersIn, threeNodes } from '../routes/stores.ts';

const KEY = 'web.ace';
const stateful = { data: { files: { path: '/data' } } };
const failed = { state: 'failed', reason: 'CrashLoop', message: 'it exits', facts: { wasReady: false, logs: ['no such table'] } };

const versionsIn = ({ shapes }) => shapes.flatMap(({ type, env }) => (type === 'container' ? [env.VERSION] : [])).sort();
const versions = (mesh, on = 'ace') => versionsIn(mesh.declaration(on));
const stateOf = (mesh, key = KEY) => mesh.record(backends, key)?.state;
const answering = (version, answer, only = undefined) => (on, shape) =>
  shape.type === 'container' && shape.env.VERSION === version && (!only || on === only) ? answer : undefined;
const pending = (part) => (_on, { id }) => (id.includes(part) ? 'pending' : undefined);

async function running(options = {}) {
  const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace', ...options }) });
  mesh.history.length = 0;
  return mesh;
}

/** What the declarations of a node went through, as `versions > number of pointers`. */
function steps(mesh, on = 'ace') {
  const all = mesh.history.filter((it) => it.node === on).map((it) => {
    const draining = it.shapes.some(({ id }) => id.includes('drain/')) ? ' draining' : '';
    return `${versionsIn(it)} > ${pointersIn(it).length}${draining}`;
  });
  return all.filter((step, index) => step !== all[index - 1]);
}

describe('a rollout', () => {
  it('starts the new container, switches to it, drains the old one and removes that', async () => {
    const mesh = await running();
    const [before] = pointersIn(mesh.declaration('ace'));
    await mesh.save(app('web', { node: 'ace', version: '2' }));
    expect(steps(mesh)).to.eql(['1,2 > 1', '1,2 > 2', '1,2 > 1', '1,2 > 1 draining', '2 > 1']);
    expect(pointersIn(mesh.declaration('ace'))).not.to.include(before);
    expect(mesh.value(backends, KEY).running).to.equal(mesh.value(releases, KEY).revision);
    expect(mesh.ready(backends, KEY).status).to.equal('True');
  });

  it('does not drain where there is no route', async () => {
    const mesh = await running({ reach: 'team' });
    await mesh.save(app('web', { node: 'ace', reach: 'team', version: '2' }));
    expect(steps(mesh)).to.eql(['1,2 > 0', '2 > 0']);
  });

  const stalls = { starting: answering('2', 'pending'), switching: pending('/upstreams/'), draining: pending('drain/') };
  for (const [state, stall] of Object.entries(stalls)) {
    it(`goes on from ${state} after the controllers restart`, async () => {
      const mesh = await running();
      mesh.answer = stall;
      await mesh.save(app('web', { node: 'ace', version: '2' }), 1);
      expect(stateOf(mesh)).to.equal(state);
      const before = mesh.declaration('ace');
      mesh.rehearsal.restart();
      await mesh.settle(1);
      expect(mesh.declaration('ace')).to.eql(before);
      mesh.answer = undefined;
      await mesh.settle();
      expect([stateOf(mesh), ...versions(mesh)]).to.eql(['running', '2']);
    });
  }

  const exclusive = {
    data: { container: stateful },
    devices: { container: { devices: ['/dev/dri'] } },
    "the host's network": { container: { hostNetwork: true } },
    'a writable folder': { container: { volumes: ['/srv:/srv'] } },
  };
  for (const [what, options] of Object.entries(exclusive)) {
    it(`never has two containers with ${what}`, async () => {
      const mesh = await running(options);
      const [{ id }] = mesh.shapes('ace', 'container');
      await mesh.save(app('web', { node: 'ace', ...options, version: '2' }));
      expect(steps(mesh)).to.eql(['1 > 0', '2 > 0', '2 > 1']);
      expect(mesh.shapes('ace', 'container')[0].id).to.equal(id);
    });
  }

  it('keeps a container with data serving while its new image is fetched', async () => {
    const mesh = await running({ container: stateful });
    mesh.answer = pending('fetch/');
    await mesh.save(app('web', { node: 'ace', container: { ...stateful, image: 'busybox:2' }, version: '2' }));
    expect([stateOf(mesh), ...steps(mesh)]).to.eql(['fetching', '1 > 1']);
    expect(mesh.shapes('ace', 'action').find(({ id }) => id.includes('fetch/')).in.temporary.image).to.include('busybox:2');
    mesh.answer = undefined;
    await mesh.settle();
    expect(steps(mesh)).to.eql(['1 > 1', '1 > 0', '2 > 0', '2 > 1']);
  });

  it('removes a container with data before one of another name gets that data', async () => {
    const web = (name) => assignment('web', { node: 'ace', module: { env: { VERSION: name }, containers: { [name]: { image: 'busybox:1', ...stateful } } } });
    const mesh = await memoryMesh({ ...node('ace'), ...web('old') });
    mesh.history.length = 0;
    await mesh.save(web('new'));
    expect(steps(mesh)).to.eql([' > 0', 'new > 0']);
  });

  it('replaces only the containers that changed, and starts them in order', async () => {
    const web = (tag) => {
      const containers = { app: { image: `busybox:${tag}`, dependsOn: ['cache'] }, cache: { image: 'redis:7' } };
      return assignment('web', { node: 'ace', module: { containers } });
    };
    const mesh = await memoryMesh({ ...node('ace'), ...web('1') });
    const [first, cache] = mesh.shapes('ace', 'container');
    await mesh.save(web('2'));
    const [second, same] = mesh.shapes('ace', 'container');
    expect(same).to.eql(cache);
    expect(second.id).not.to.equal(first.id);
    expect(second.needs).to.eql([{ id: cache.id }]);
  });

  it('keeps the old port while the release with the new one is held back', async () => {
    const mesh = await running();
    const before = mesh.shapes('ace');
    const edited = JSON.parse(app('web', { node: 'ace' })['web.yaml']);
    edited.spec.module.endpoints.http.port = 8080;
    edited.spec.module.env.TOKEN = { secret: 'missing' };
    await mesh.save({ 'web.yaml': JSON.stringify(edited) });
    expect(mesh.ready(releases, KEY).status).to.equal('False');
    expect(mesh.shapes('ace')).to.eql(before);
  });

  it('takes one instance at a time', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    mesh.answer = answering('2', 'pending', 'ace');
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    expect([stateOf(mesh), stateOf(mesh, 'web.bee'), ...versions(mesh, 'bee')]).to.eql(['starting', 'queued', '1']);
    mesh.answer = undefined;
    await mesh.settle();
    expect([...versions(mesh), ...versions(mesh, 'bee')]).to.eql(['2', '2']);
  });

  it('waits a minute for a node that is away, and then goes on without it', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    await mesh.link('ace', {}, { connected: false });
    mesh.answer = answering('2', 'pending', 'ace');
    await mesh.save(app('web', { ...onWebNodes, version: '2' }), 1000);
    expect(versions(mesh, 'bee')).to.eql(['1']);
    await mesh.pass(60_000);
    expect([versions(mesh), versions(mesh, 'bee')]).to.eql([['1', '2'], ['2']]);
  });
});

describe('a rollout that fails', () => {
  it('never sends the broken container a request, goes back, and keeps its last lines', async () => {
    const mesh = await running();
    const before = pointersIn(mesh.declaration('ace'));
    mesh.answer = answering('2', { ...failed, facts: { ...failed.facts, address: '10.208.0.9' } });
    await mesh.save(app('web', { node: 'ace', version: '2' }));
    await mesh.restart();
    expect(steps(mesh)).to.eql(['1,2 > 1', '1 > 1']);
    expect(mesh.history.flatMap(pointersIn).filter((dial) => dial !== before[0])).to.eql([]);
    expect(mesh.ready(backends, KEY)).to.deep.include({ status: 'False', reason: 'RolledBack', detail: ['no such table'] });
  });

  it('brings a container with data back, with no requests in between', async () => {
    const mesh = await running({ container: stateful });
    const before = mesh.shapes('ace');
    mesh.answer = answering('2', { state: 'applying', reason: 'Starting' });
    await mesh.save(app('web', { node: 'ace', container: stateful, version: '2' }));
    expect(pointersIn(mesh.declaration('ace'))).to.eql([]);
    mesh.answer = answering('2', failed);
    await mesh.settle();
    expect(mesh.shapes('ace')).to.eql(before);
  });

  it('stops at that instance, and is tried again on the next change', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    mesh.answer = answering('2', failed);
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    expect(steps(mesh, 'bee')).to.eql([]);
    expect(mesh.ready(backends, 'web.bee')).to.deep.include({ reason: 'Halted', waitsFor: { type: 'backend', key: KEY } });
    await mesh.save(app('web', { ...onWebNodes, version: '3' }));
    expect([...versions(mesh), ...versions(mesh, 'bee')]).to.eql(['3', '3']);
  });

  it('is at rest again once the edit is undone, with nothing replaced', async () => {
    const mesh = await running({ node: undefined, ...onWebNodes });
    const before = [mesh.shapes('ace'), mesh.shapes('bee')];
    mesh.answer = answering('2', failed);
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    await mesh.save(app('web', onWebNodes));
    expect([KEY, 'web.bee'].map((key) => mesh.ready(backends, key).status)).to.eql(['True', 'True']);
    expect([mesh.shapes('ace'), mesh.shapes('bee')]).to.eql(before);
  });

  it('does not go back across a migration, which has the data to itself', async () => {
    const module = (version) => ({
      'db/module.yaml': resource('Module', 'db', { env: { VERSION: version }, containers: { app: { image: 'busybox:1', ...stateful } } }),
    });
    const mesh = await memoryMesh({ ...node('ace'), ...module('1'), ...assignment('web', { module: 'db', node: 'ace' }) });
    mesh.history.length = 0;
    mesh.answer = answering('2', failed);
    await mesh.save({ ...module('2'), 'db/migrations/001-tables': '#!/bin/sh\n' });
    expect(steps(mesh).slice(-2)).to.eql([' > 0', '2 > 0']);
    expect(mesh.ready(backends, KEY)).to.deep.include({ reason: 'FailedAfterMigration', detail: ['no such table'] });
  });

  it('leaves a first container to the host, and is running once that comes up', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }) }, { answer: answering('1', failed) });
    expect([stateOf(mesh), ...versions(mesh), ...pointersIn(mesh.declaration('ace'))]).to.eql(['failed', '1']);
    mesh.answer = undefined;
    await mesh.settle();
    expect(stateOf(mesh)).to.equal('running');
  });
});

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

  it("are on their team's network", async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('one', { node: 'ace', team: 'red' }), ...app('two', { node: 'ace' }) });
    expect(mesh.shapes('ace', 'container').map(({ networks }) => networks.map(({ name }) => name))).to.eql([['mesh-red'], ['mesh-default']]);
  });

  it('get no more requests before they go', async () => {
    const mesh = await running();
    await mesh.save({ 'web.yaml': null });
    expect(steps(mesh)).to.eql(['1 > 0', '1 > 0 draining', ' > 0']);
    expect(mesh.record(backends, KEY)).to.equal(undefined);
  });

  it('come with what Podman needs to start them after a reboot', async () => {
    const runtime = { name: 'podman', version: '5' };
    const profiles = { ace: { runtime }, bee: { runtime, serviceManager: 'openrc' } };
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { nodes: 'all' }), ...app('blog', onWebNodes) }, { profiles });
    const enabled = (on) => mesh.shapes(on, 'service').flatMap(({ name, state }) => (state === 'enabled' ? [name] : []));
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
    const mesh = await memoryMesh(node('ace', { endpoint: '203.0.113.2' }), { answer: (_on, { type }) => (type === 'service' || type === 'action' ? 'pending' : undefined) });
    await mesh.save({ ...dnsmasq, ...app('web', { node: 'ace' }) }, 1000);
    expect([mesh.ready(backends, KEY).reason, ...versions(mesh)]).to.eql(['Resolver']);
    await mesh.pass(60_000);
    expect(versions(mesh)).to.eql(['1']);
  });
});
