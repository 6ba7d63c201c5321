import { expect } from 'chai';
import { installs } from '../../../resources/records/install.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { osOf } from '../../support/os.ts';
import {
  assigned,
  containersOf,
  everDeclared,
  moduleOf,
  onlyProblem,
  opened,
  runs,
  script,
  twoNodes,
} from '../../support/modules.ts';

const web = { containers: { web: { image: 'busybox' } } };
const ids = (mesh, type, node = 'ace') =>
  mesh
    .shapes(node, type)
    .map(({ id }) => id)
    .filter((id) => !/\/etc\/(hosts|mesh)|network-probe/.test(id));

describe('installs', () => {
  it("names packages for the node's OS, and starts containers only once they and the files are read back", async () => {
    const spec = {
      ...web,
      packages: ['git', { debian: 'dnsutils', arch: 'bind' }],
      files: { 'etc/a': { mode: '0640', owner: 'root:git' } },
    };
    const files = {
      ...twoNodes,
      ...moduleOf('app', spec, { 'files/etc/a': 'a' }),
      ...assigned('app', { nodes: 'all' }),
    };
    const answer = (node, { type }) =>
      node === 'ace' && type === 'package' ? { state: 'failed', message: 'no such package' } : undefined;
    const mesh = await memoryMesh(files, { answer, profiles: { hub: { os: { family: 'arch', id: 'arch' } } } });
    expect([ids(mesh, 'package'), ids(mesh, 'package', 'hub')]).to.deep.equal([
      ['package:dnsutils', 'package:git'],
      ['package:bind', 'package:git'],
    ]);
    expect(mesh.shape('ace', 'file:/etc/a')).to.include({ mode: '0640', owner: 'root:git' });
    expect(mesh.ready(installs, 'app.ace').message).to.contain('no such package');
    expect([containersOf(mesh, 'app').length, containersOf(mesh, 'app', 'hub').length]).to.deep.equal([0, 1]);
  });

  it('finds features in the folder, and restarts nothing for a changed job', async () => {
    const spec = {
      ...web,
      env: { A: '1' },
      jobs: { gc: { schedule: '0 3 * * *', container: 'web' } },
      capabilities: { ping: { from: { matchLabels: { role: 'ops' } } } },
    };
    const folder = {
      'daemon/run': script(),
      'jobs/gc': script(),
      'jobs/once': script(),
      'capabilities/ping': script(),
    };
    const ops = { 'hub.yaml': resource('Node', 'hub', {}, { role: 'ops' }) };
    const mesh = await memoryMesh({ ...twoNodes, ...ops, ...moduleOf('app', spec, folder), ...assigned('app') });
    expect(mesh.shape('ace', 'action:app/jobs/gc')).to.deep.include({
      when: { schedule: '0 3 * * *' },
      in: { role: 'app/web' },
    });
    expect(mesh.shape('ace', 'action:app/jobs/once').when).to.deep.equal({ called: true });
    expect(mesh.shape('ace', 'action:app/capabilities/ping').when).to.deep.equal({ called: true, callers: ['hub'] });
    const daemon = () => mesh.shape('ace', 'service:mesh-daemon-app');
    expect(opened(mesh, daemon().run.env)).to.include({ A: '1', MESH_DATA: '/var/lib/mesh/data/app' });
    const before = [daemon(), containersOf(mesh, 'app')];
    await mesh.save(moduleOf('app', spec, { 'jobs/gc': script('echo new') }));
    expect([daemon(), containersOf(mesh, 'app')]).to.deep.equal(before);
    await mesh.save(moduleOf('app', spec, { 'daemon/run': script('echo new') }));
    expect(daemon().run).not.to.deep.equal(before[0].run);
    expect(containersOf(mesh, 'app')).to.deep.equal(before[1]);
  });

  it('leaves no file of the old selection', async () => {
    const folder = {
      'files/etc/base': 'base',
      'selections/gpu/files/etc/gpu': 'gpu',
      'selections/gpu/jobs/warm': script(),
      'selections/cpu/files/etc/base': 'cpu',
    };
    const mesh = await memoryMesh({
      ...twoNodes,
      ...moduleOf('app', {}, folder),
      ...assigned('app', { selection: 'gpu' }),
    });
    expect(ids(mesh, 'file')).to.include('file:/etc/gpu');
    await mesh.save(assigned('app', { selection: 'cpu' }));
    expect(ids(mesh)).to.deep.equal(['file:/etc/base']);
    expect(mesh.shape('ace', 'file:/etc/base').content).to.equal('cpu');
  });

  it('settles dependencies level by level, and removes them in reverse', async () => {
    const level = (name, dependsOn, spec = {}) => ({
      ...moduleOf(name, { dependsOn, ...spec }, { [`files/etc/${name}`]: name }),
      ...assigned(name),
    });
    const answer = (_node, { role }) => (role === 'low/web' ? 'pending' : undefined);
    const mesh = await memoryMesh(
      { ...twoNodes, ...level('top', ['mid']), ...level('mid', ['low']), ...level('low', [], web) },
      { answer },
    );
    expect(ids(mesh, 'file')).to.deep.equal(['file:/etc/low']);
    expect(mesh.ready(installs, 'mid.ace').waitsFor).to.deep.equal({ type: 'backend', key: 'low.ace' });
    mesh.answer = undefined;
    await mesh.settle();
    await mesh.save({ 'top.yaml': null, 'mid.yaml': null, 'low.yaml': null });
    await mesh.confirm();
    const stages = mesh.history
      .filter(({ node }) => node === 'ace')
      .map(({ shapes }) => shapes.flatMap(({ id }) => /^file:\/etc\/(\w{3})$/.exec(id)?.[1] ?? []).join());
    expect(stages.filter((it, at) => it !== (stages[at - 1] ?? ''))).to.deep.equal([
      'low',
      'low,mid',
      'low,mid,top',
      'low,mid',
      'low',
      '',
    ]);
  });

  it('runs hooks around a change of their feature, and only then', async () => {
    const hooks = Object.fromEntries(
      ['files/before', 'files/after', 'packages/before', 'containers/before', 'containers/after'].map((it) => [
        `hooks/${it}`,
        script(),
      ]),
    );
    const app = (text, image = 'busybox') =>
      moduleOf('app', { packages: ['git'], containers: { web: { image } } }, { ...hooks, 'files/etc/a': text });
    const mesh = await memoryMesh({ ...twoNodes, ...app('one'), ...assigned('app') });
    const first = (test) => mesh.history.findIndex(({ shapes }) => shapes.some(test));
    const order = [
      runs('packages/before'),
      ({ type }) => type === 'package',
      runs('containers/before'),
      ({ type }) => type === 'container',
      runs('containers/after'),
    ].map(first);
    expect(order).to.deep.equal([...new Set(order)].sort((a, b) => a - b));
    expect(mesh.shape('ace', 'file:/etc/a').needs).to.deep.include({ id: 'action:app/hooks/files/before' });
    expect(mesh.shape('ace', 'action:app/hooks/files/after').needs).to.deep.include({ id: 'file:/etc/a' });
    const times = (path) => new Set(everDeclared(mesh, runs(path)).map(({ shape }) => shape.when.key)).size;
    await mesh.save(app('two'));
    expect(['files/after', 'packages/before', 'containers/after'].map(times)).to.deep.equal([2, 1, 1]);
    await mesh.save(app('two', 'busybox:1'));
    expect(['files/after', 'packages/before', 'containers/after'].map(times)).to.deep.equal([2, 1, 2]);
  });

  it('stops what runs while suspended, and keeps the files', async () => {
    const app = moduleOf(
      'app',
      { ...web, jobs: { gc: { schedule: '@daily' } } },
      { 'daemon/run': script(), 'jobs/gc': script(), 'files/etc/a': 'a' },
    );
    const mesh = await memoryMesh({ ...twoNodes, ...app, ...assigned('app') });
    const before = mesh.shapes('ace');
    await mesh.save(assigned('app', { suspend: true }));
    expect(['container', 'service', 'action'].flatMap((type) => ids(mesh, type))).to.deep.equal([]);
    expect(ids(mesh, 'file')).to.include('file:/etc/a');
    expect(mesh.ready(installs, 'app.ace')).to.include({ status: 'True', reason: 'Suspended' });
    await mesh.save(assigned('app'));
    expect(mesh.shapes('ace')).to.deep.equal(before);
  });

  it('installs a runtime only where there is none, for good', async () => {
    const bare = (os, more = {}) => ({ runtime: undefined, os, ...more });
    const profiles = {
      ace: bare(await osOf('debian', { version: '13' })),
      old: bare(await osOf('debian', { version: '12' })),
      alp: bare(await osOf('alpine'), { serviceManager: 'openrc' }),
    };
    const more = { 'old.yaml': resource('Node', 'old'), 'alp.yaml': resource('Node', 'alp') };
    const mesh = await memoryMesh({ ...twoNodes, ...more, ...assigned('runtime', { nodes: 'all' }) }, { profiles });
    const installed = () => ['ace', 'old', 'alp', 'hub'].map((node) => ids(mesh, undefined, node).join(' '));
    const expected = [
      'package:docker-cli package:docker.io service:docker',
      'package:docker.io service:docker',
      'package:podman service:cgroups',
      '',
    ];
    expect(installed()).to.deep.equal(expected);
    await mesh.link('ace', { runtime: { name: 'docker', version: '26' } });
    expect(installed()).to.deep.equal(expected);
    expect(ids(mesh).every((id) => mesh.shape('ace', id).keep)).to.equal(true);
  });
});

describe('images', () => {
  const app = (text) => moduleOf('app', { containers: { web: { build: 'web' } } }, { 'images/web/Dockerfile': text });
  const builds = (mesh) => everDeclared(mesh, ({ id }) => id.startsWith('action:build/'));
  const overlay = {
    ...assigned('wireguard', { nodes: 'all', holds: ['mesh-overlay'] }),
    ...assigned('nftables', { nodes: 'all', holds: ['mesh-filter'] }),
  };
  const registry = (reach) =>
    assigned('registry', { node: 'hub', holds: ['mesh-registry'], endpoints: { registry: { reach } } });

  it('are built on each node where there is no registry, and a failed build leaves the old one running', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app('FROM busybox'), ...assigned('app', { nodes: 'all' }) });
    expect(builds(mesh).map(({ node }) => node)).to.have.members(['ace', 'hub']);
    const before = containersOf(mesh, 'app');
    expect(before[0].image).to.match(/^sha256:[0-9a-f]{64}$/);
    const old = builds(mesh).map(({ shape }) => shape.id);
    mesh.answer = (_node, { id }) =>
      id.startsWith('action:build/') && !old.includes(id) ? { state: 'failed' } : undefined;
    await mesh.save(app('FROM broken'));
    expect(containersOf(mesh, 'app')).to.deep.equal(before);
    expect(mesh.shapes('ace').some(({ id }) => old.includes(id))).to.equal(true);
    mesh.answer = undefined;
    await mesh.settle();
    expect(containersOf(mesh, 'app')[0].image).not.to.equal(before[0].image);
    expect(mesh.shapes('ace').some(({ id }) => old.includes(id))).to.equal(false);
  });

  it('are built once into the registry, which every user trusts', async () => {
    const mesh = await memoryMesh({
      ...twoNodes,
      ...overlay,
      ...registry('mesh'),
      ...app('FROM busybox'),
      ...assigned('app', { nodes: 'all' }),
    });
    expect(builds(mesh)).to.have.length(1);
    expect(builds(mesh)[0].shape.command.at(-1)).to.match(/^hub\.internal:5000\/app\/web:/);
    expect(containersOf(mesh, 'app', 'hub')[0].image).to.equal(containersOf(mesh, 'app')[0].image);
    expect(mesh.shape('ace', 'file:/etc/docker/certs.d/hub.internal:5000/mesh.crt').content).to.contain(
      'BEGIN CERTIFICATE',
    );
    const before = containersOf(mesh, 'registry', 'hub');
    await mesh.restart();
    expect(containersOf(mesh, 'registry', 'hub')).to.deep.equal(before);
    await mesh.pass(400 * 86_400_000);
    expect(containersOf(mesh, 'registry', 'hub')[0].mounts).not.to.deep.equal(before[0].mounts);
  });

  it('are built by a node that is linked', async () => {
    const files = { ...twoNodes, ...overlay, ...registry('mesh'), ...assigned('app', { nodes: 'all' }) };
    const mesh = await memoryMesh({ ...files, ...app('FROM busybox') });
    await mesh.link('ace', {}, { connected: false });
    await mesh.save(app('FROM busybox:1'));
    expect(
      builds(mesh)
        .map(({ node }) => node)
        .slice(1),
    ).to.deep.equal(['hub']);
  });

  it('name the reach that the registry lacks', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...registry('team'), ...app('FROM busybox'), ...assigned('app') });
    expect((await onlyProblem(mesh)).fix).to.contain('{registry: {reach: mesh}}');
  });
});
