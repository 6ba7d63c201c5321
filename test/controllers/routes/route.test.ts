import { expect } from 'chai';
import { instances } from '../../../resources/records/instance.ts';
import { names } from '../../../resources/records/node.ts';
import { routes } from '../../../resources/records/route.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { app, assignment, caddy, ingress, node, onWebNodes, route, threeNodes } from './stores.ts';

const WEB = 'web.ace.http';
const namesOf = (mesh, key) => mesh.value(routes, key).names.map(({ name, node }) => `${name} ${node}`);

describe('route names', () => {
  it('names a route after the node that serves it, and publicly after the node that runs it', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace', reach: 'public' }) });
    expect(namesOf(mesh, WEB)).to.eql(['web.hub.internal hub', 'web.example.org hub']);
    expect(mesh.value(routes, WEB).dns).to.eql([
      { name: 'web.example.org', node: 'hub', type: 'A', value: '203.0.113.1' },
    ]);
    const hosts = mesh.text(mesh.shapes('bee').find(({ path }) => path === '/etc/hosts').content);
    expect(hosts.match(/web\.example\.org\S*/g)).to.eql(['web.example.org']);
    expect(hosts).to.match(/^203\.0\.113\.1\s.*web\.example\.org/m);
  });

  it('changes the internal name and keeps the public one when the ingress moves', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace', reach: 'public' }) });
    const containers = mesh.shapes('ace', 'container');
    await mesh.save(ingress('bee'));
    await mesh.confirm();
    expect(namesOf(mesh, WEB)).to.eql(['web.bee.internal bee', 'web.example.org bee']);
    expect(mesh.shapes('ace', 'container')).to.eql(containers);
  });

  it('lets an edge serve its own routes, but sends apps names through the ingress', async () => {
    const mesh = await memoryMesh({
      ...threeNodes,
      'mesh.yaml': resource('Mesh', 'home', { appsDomain: 'apps.example.net' }),
      ...node('ace', { endpoint: '203.0.113.2', publicDomain: 'example.org', ingress: { mode: 'edge' } }),
      ...app('web', { node: 'ace', reach: 'public' }),
    });
    expect(namesOf(mesh, WEB)).to.eql(['web.ace.internal ace', 'web.example.org ace', 'web.apps.example.net hub']);
    expect(mesh.value(routes, WEB).hops).to.eql([
      { from: 'hub', over: 'endpoint', address: '203.0.113.2', port: 8443 },
    ]);
  });

  it('gives a mesh route its internal name alone, and a team route none', async () => {
    const mesh = await memoryMesh({
      ...threeNodes,
      ...app('web', { node: 'ace' }),
      ...route('own', { to: { node: 'ace', port: 81 }, reach: 'team' }),
    });
    expect(namesOf(mesh, WEB)).to.eql(['web.hub.internal hub']);
    expect(namesOf(mesh, 'own.ace')).to.eql([]);
    expect(mesh.ready(routes, 'own.ace').status).to.equal('True');
  });

  it('adds the names of a Route, also to something that the mesh does not run', async () => {
    const mesh = await memoryMesh({
      ...threeNodes,
      ...app('web', { node: 'ace' }),
      ...route('git', { to: { assignment: 'web', endpoint: 'http' }, hosts: ['code.example.com'] }),
      ...route('nas', { to: { node: 'bee', port: 5000 }, label: 'files' }),
    });
    expect(namesOf(mesh, 'git.ace')).to.eql(['git.hub.internal hub', 'code.example.com hub']);
    expect(namesOf(mesh, 'nas.bee')).to.eql(['files.hub.internal hub']);
    expect(mesh.value(upstreams, 'git.ace').dials).to.eql(mesh.value(upstreams, WEB).dials);
    expect(mesh.value(upstreams, 'nas.bee').dials).to.eql(['127.0.0.1:5000']);
  });

  it('lets the instances of one assignment share a name', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', onWebNodes) });
    expect(namesOf(mesh, 'web.bee.http')).to.eql(namesOf(mesh, WEB));
    expect(mesh.value(names, 'mesh').routes.map(({ name }) => name)).to.eql(['web.hub.internal']);
  });

  it('still writes the names where no proxy is held, and says that nothing serves them', async () => {
    const mesh = await memoryMesh({ ...node('ace', { endpoint: '203.0.113.2' }), ...app('web', { node: 'ace' }) });
    expect(mesh.value(names, 'mesh').routes.map(({ name }) => name)).to.eql(['web.ace.internal']);
    expect(mesh.record(routes, WEB).conditions.map(({ type, status }) => `${type} ${status}`)).to.eql([
      'Ready True',
      'Served False',
    ]);
    expect(mesh.record(upstreams, WEB)).to.equal(undefined);
  });

  it("keeps a container's declaration the same as nodes and routes are added", async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }) });
    const before = JSON.stringify(mesh.shapes('ace', 'container'));
    const more = Array.from({ length: 10 }, (_, i) => node(`n${i}`, { endpoint: `203.0.113.${20 + i}` }));
    await mesh.save(Object.assign({}, ...more, route('git', { to: { assignment: 'web', endpoint: 'http' } })));
    expect(JSON.stringify(mesh.shapes('ace', 'container'))).to.equal(before);
    expect(before).not.to.match(/\.internal|203\.0\.113|10\.99\./);
  });
});

describe('a route that is refused', () => {
  const toWeb = { assignment: 'web', endpoint: 'http' };
  const cases = {
    'for a name that another has': [app('alpha', { node: 'bee', label: 'web' }), 'alpha.bee.http', 'NameTaken'],
    'for being public without a domain': [
      { ...node('cat', { endpoint: '203.0.113.4' }), ...app('bad', { node: 'cat', reach: 'public' }) },
      'bad.cat.http',
      'NoPublicDomain',
    ],
    'on a relay with neither overlay nor endpoint': [
      { ...node('cat'), ...app('bad', { node: 'cat' }) },
      'bad.cat.http',
      'NoPath',
    ],
    "for a host below a node's name": [route('bad', { to: toWeb, hosts: ['x.bee.internal'] }), 'bad.ace', 'BadName'],
    'for a lan that its node lacks': [route('bad', { to: toWeb, reach: 'lan' }), 'bad.ace', 'Unenforceable'],
    'for a Secret that is missing': [
      route('bad', { to: toWeb, hosts: ['a.example.com'], tls: { secret: 'no' } }),
      'bad.ace',
      'BadCertificate',
    ],
    'for an unknown assignment': [route('bad', { to: { ...toWeb, assignment: 'no' } }), 'bad', 'NoTarget'],
    'for an unknown endpoint': [route('bad', { to: { ...toWeb, endpoint: 'no' } }), 'bad', 'NoTarget'],
    'for an unknown node': [route('bad', { to: { node: 'no', port: 80 } }), 'bad', 'NoTarget'],
  };
  for (const [why, [files, key, reason]] of Object.entries(cases)) {
    it(`${why} is refused alone, with its position`, async () => {
      const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }) });
      await mesh.save(files);
      await mesh.restart();
      expect(mesh.ready(routes, key)).to.include({ status: 'False', reason });
      expect(namesOf(mesh, key)).to.eql([]);
      expect((await mesh.problems()).map(({ file }) => file)).to.eql([Object.keys(files).at(-1)]);
      expect(mesh.ready(upstreams, WEB).reason).to.equal('Serving');
    });
  }

  it('never gets past the store with a bad label or a placeholder', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }) });
    const before = mesh.shapes('hub');
    await mesh.save({
      ...route('one', { to: toWeb, label: 'No_Label' }),
      ...route('two', { to: toWeb, hosts: ['{env.HOME}.example.org'] }),
    });
    expect((await mesh.problems()).map(({ file }) => file)).to.eql(['route-one.yaml', 'route-two.yaml']);
    expect(mesh.shapes('hub')).to.eql(before);
  });

  it('leaves its container running, and gets the name once that is free', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }) });
    await mesh.save(app('alpha', { node: 'bee', label: 'web' }));
    expect(mesh.shapes('bee', 'container')).to.have.length(1);
    await mesh.save({ 'web.yaml': null });
    expect(mesh.record(instances, 'web.ace')).to.equal(undefined);
    expect(mesh.ready(upstreams, 'alpha.bee.http').reason).to.equal('Serving');
  });

  it('keeps its last good names through a bad edit', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }), ...app('blog', { node: 'ace' }) });
    await mesh.save(app('blog', { node: 'ace', label: 'web' }));
    expect(mesh.ready(routes, 'blog.ace.http').reason).to.equal('NameTaken');
    expect(namesOf(mesh, 'blog.ace.http')).to.eql(['blog.hub.internal hub']);
  });

  it('is not what two routes that swap their labels become', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }), ...app('blog', { node: 'ace' }) });
    await mesh.save({ ...app('web', { node: 'ace', label: 'blog' }), ...app('blog', { node: 'ace', label: 'web' }) });
    expect(namesOf(mesh, WEB)).to.eql(['blog.hub.internal hub']);
    expect(namesOf(mesh, 'blog.ace.http')).to.eql(['web.hub.internal hub']);
  });

  it('is served over the overlay as soon as both nodes are on it', async () => {
    const mesh = await memoryMesh({
      ...node('hub', { endpoint: '203.0.113.1' }),
      ...node('ace'),
      ...ingress('hub'),
      ...caddy,
      ...app('web', { node: 'ace' }),
    });
    await mesh.save(assignment('wireguard', { module: 'wireguard', nodes: 'all', holds: ['mesh-overlay'] }));
    expect(mesh.value(routes, WEB).hops[0]).to.include({ from: 'hub', over: 'overlay' });
    expect(mesh.ready(upstreams, WEB).reason).to.equal('Serving');
  });
});
