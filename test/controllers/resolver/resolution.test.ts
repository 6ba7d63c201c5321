import { expect } from 'chai';
import { family as alpine } from '../../../appliers/alpine/family.ts';
import { checkIds } from '../../../resources/checks.ts';
import { resolutions } from '../../../resources/records/network.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const DAEMON = 'file:/etc/docker/daemon.json#resolver';
const RESOLV = 'file:/etc/resolv.conf';
const CONFIG = 'file:/etc/mesh/resolver/dnsmasq.conf';
const holding = (module, seat) => resource('Assignment', module, { module, nodes: 'all', holds: [seat] });
const bare = {
  'ace.yaml': resource('Node', 'ace', { endpoint: '203.0.113.1', address: '10.99.0.1', adopted: false }),
  'web.yaml': resource('Assignment', 'web', { node: 'ace', module: { containers: { app: { image: 'busybox' } } } }),
};
const store = { ...bare, 'dnsmasq.yaml': holding('dnsmasq', 'mesh-resolver') };
const on = (profile, more = {}) => memoryMesh({ ...store, ...more }, { profiles: { ace: profile } });
const textOf = (mesh, id) => mesh.text(mesh.shape('ace', id).content);
const condition = (mesh, type) => mesh.record(resolutions, 'ace').conditions.find((it) => it.type === type);
const finding =
  (output) =>
  (_node, { id }) =>
    id === checkIds.standing ? { state: /^(?!ok )/m.test(output) ? 'failed' : 'ready', facts: { output } } : undefined;

describe('names', () => {
  it('are written as data on every node, also without a resolver and on a partial host', async () => {
    const part = { root: '/tmp/part', shapes: ['file', 'directory', 'action'], runtime: undefined };
    const mesh = await memoryMesh({ ...bare, 'part.yaml': resource('Node', 'part') }, { profiles: { part } });
    const { nodes } = JSON.parse(mesh.text(mesh.shape('part', 'file:/etc/mesh/names.json').content));
    expect(nodes[0]).to.deep.equal({ name: 'ace', address: '203.0.113.1' });
    expect(textOf(mesh, 'file:/etc/mesh/names.conf')).to.include(
      'address=/ace.internal/203.0.113.1\nlocal=/ace.internal/\n',
    );
    expect(mesh.value(resolutions, 'ace').settled).to.equal(true);
  });

  it('give a routed name as itself, and leave the names below it and that of the link to the upstreams', async () => {
    const mesh = await on(
      {},
      {
        'mesh.yaml': resource('Mesh', 'home', { link: 'https://link.example.org:7443' }),
        'caddy.yaml': holding('caddy', 'mesh-proxy'),
        'wireguard.yaml': holding('wireguard', 'mesh-overlay'),
        'route.yaml': resource('Route', 'nas', {
          to: { node: 'ace', port: 5000 },
          hosts: ['example.org', 'link.example.org'],
        }),
      },
    );
    expect(textOf(mesh, 'file:/etc/mesh/resolver/names.conf'))
      .to.include('host-record=example.org,10.99.0.1\nlocal=/example.org/\nserver=/*.example.org/#\n')
      .and.not.match(/link\.example|org\.internal/);
  });

  it('are in no container, which stays the same as nodes are added', async () => {
    const mesh = await on({});
    const before = mesh.shapes('ace', 'container');
    await mesh.save(
      Object.fromEntries(['b', 'c', 'd'].map((name) => [`${name}.yaml`, resource('Node', `node-${name}`)])),
    );
    expect(mesh.shapes('ace', 'container')).to.deep.equal(before).and.have.length(1);
    expect(JSON.stringify(before)).not.to.match(/10\.99|\.internal/);
  });
});

describe('the resolver', () => {
  it("listens by address, and forwards to the machine's upstreams unless the Mesh has its own", async () => {
    const mesh = await on({
      dns: { upstreams: ['127.0.0.1', '192.0.2.53'], search: ['ec2.internal'], resolved: false },
    });
    expect(textOf(mesh, CONFIG).match(/^(listen-address|interface|server)=.*/gm)).to.deep.equal([
      'listen-address=127.0.0.1,10.99.0.1',
      'server=192.0.2.53',
      'server=/ec2.internal/#',
    ]);
    expect(textOf(mesh, RESOLV)).to.include('nameserver 127.0.0.1\nnameserver 192.0.2.53\nsearch ec2.internal\n');
    await mesh.save({ 'mesh.yaml': resource('Mesh', 'home', { upstreams: ['9.9.9.9'] }) });
    expect(textOf(mesh, CONFIG)).to.include('server=9.9.9.9').and.not.include('192.0.2.53');
  });

  it('has nothing pointed at it, and no container started, before it answers', async () => {
    const mesh = await memoryMesh(
      {},
      { answer: (_node, { id }) => (id === 'action:resolver-answers' ? 'pending' : undefined) },
    );
    await mesh.save(store, 1000);
    expect(mesh.record(resolutions, 'ace').state).to.equal('serving');
    expect([mesh.shape('ace', RESOLV), mesh.shape('ace', DAEMON), ...mesh.shapes('ace', 'container')]).to.deep.equal([
      undefined,
      undefined,
    ]);
    await mesh.pass(200_000);
    expect(mesh.shapes('ace', 'container'), 'once that has taken too long').to.have.length(1);
  });

  it("tells each runtime in its own file, and keeps live-restore from a swarm's daemon", async () => {
    expect((await on({})).shape('ace', DAEMON).keys).to.deep.equal({ dns: ['10.99.0.1'], 'live-restore': true });
    expect(
      (await on({ runtime: { name: 'docker', version: '26', swarm: true } })).shape('ace', DAEMON).keys,
    ).to.have.keys('dns');
    const podman = await on({ runtime: { name: 'podman', version: '5.4' } });
    expect(textOf(podman, 'file:/etc/containers/containers.conf.d/mesh.conf')).to.include(
      'dns_servers = ["10.99.0.1"]',
    );
    expect(podman.shape('ace', DAEMON)).to.equal(undefined);
  });

  it('leaves resolv.conf to systemd-resolved, and gives musl no second server', async () => {
    const resolved = await on({ dns: { upstreams: [], search: [], resolved: true } });
    expect(resolved.shape('ace', RESOLV)).to.equal(undefined);
    expect(resolved.shape('ace', 'service:mesh-resolver-route')).to.be.an('object');
    for (const capability of [undefined, 1]) {
      const musl = await on({ os: { family: 'alpine', id: 'alpine' }, capability });
      expect(musl.text(musl.shape('ace', RESOLV).content, alpine).match(/^nameserver/gm)).to.have.length(1);
    }
  });

  it('gives the command for an owed restart, until a new container gets the resolver', async () => {
    const mesh = await memoryMesh(store, {
      profiles: { ace: { serviceManager: 'openrc' } },
      answer: finding('ok -\nruntime bridge'),
    });
    expect(mesh.record(resolutions, 'ace').state).to.equal('monitoring');
    expect(condition(mesh, 'RuntimeTold').fix).to.include('`rc-service docker restart`');
    expect(mesh.ready(resolutions, 'ace')).to.include({ status: 'False', reason: 'RestartOwed' });
    mesh.answer = finding('ok -\nok bridge');
    await mesh.settle();
    expect([mesh.ready(resolutions, 'ace').status, condition(mesh, 'RuntimeTold').status]).to.deep.equal([
      'True',
      'True',
    ]);
  });

  it('says that Docker is owed a restart after removal too, until it has forgotten the resolver', async () => {
    const mesh = await on({});
    mesh.answer = (_node, { id }) => (id === 'action:resolver-forgotten' ? { state: 'failed' } : undefined);
    await mesh.save({ 'dnsmasq.yaml': null });
    expect([mesh.shape('ace', RESOLV), mesh.shape('ace', DAEMON)]).to.deep.equal([undefined, undefined]);
    expect(condition(mesh, 'RuntimeTold')).to.include({ status: 'False', reason: 'RestartOwed' });
    mesh.answer = undefined;
    await mesh.settle();
    expect([condition(mesh, 'RuntimeTold'), mesh.record(resolutions, 'ace').operations ?? []]).to.deep.equal([
      undefined,
      [],
    ]);
  });

  it('is not ready on current files alone, and takes nothing back when the check fails', async () => {
    const mesh = await on({});
    const before = mesh.shapes('ace');
    for (const [output, reason] of [
      ['ok -\nfilter mesh-default', 'QueryFiltered'],
      ['ok -\ninterface bridge', 'AnswersByInterface'],
      ['resolver -', 'ResolverSilent'],
      ['unknown bridge no space left', 'CouldNotCheck'],
    ]) {
      mesh.answer = finding(output);
      await mesh.settle();
      expect(mesh.ready(resolutions, 'ace')).to.include({ status: 'False', reason });
    }
    expect(mesh.shapes('ace')).to.deep.equal(before);
  });

  it('touches nothing while port 53 is taken, and holds up no container', async () => {
    const listener = { port: 53, protocol: 'udp', process: 'named', ours: false };
    const mesh = await on({ listening: [{ ...listener, address: '0.0.0.0' }] });
    expect(mesh.ready(resolutions, 'ace').message).to.include('Port 53').and.include('named');
    expect([mesh.shape('ace', RESOLV), mesh.shape('ace', CONFIG)]).to.deep.equal([undefined, undefined]);
    expect(mesh.shapes('ace', 'container')).to.have.length(1);
    await mesh.link('ace', { listening: [{ ...listener, address: '127.0.0.53' }] });
    expect(mesh.ready(resolutions, 'ace').reason).to.equal('Verified');
  });

  it('does not take the socket that its own restart left in a profile for a rival', async () => {
    const mesh = await on({ listening: [{ port: 53, protocol: 'udp', address: '10.99.0.1', ours: false }] });
    expect(mesh.ready(resolutions, 'ace').reason).to.equal('Verified');
  });

  it('takes no address in a range that the machine uses', async () => {
    const mesh = await on({ networks: [{ range: '10.99.0.0/24', interface: 'eth1' }] });
    expect(mesh.ready(resolutions, 'ace').reason).to.equal('RangeInUse');
    expect(mesh.shape('ace', RESOLV)).to.equal(undefined);
  });

  it('keeps all that it has declared while a range is in its way, and goes on afterwards', async () => {
    const mesh = await on({});
    const before = mesh.shapes('ace');
    await mesh.link('ace', { networks: [{ range: '10.99.0.0/24', interface: 'eth1' }] });
    expect([mesh.record(resolutions, 'ace').state, mesh.shapes('ace')]).to.eql(['paused', before]);
    await mesh.link('ace', { networks: [] });
    expect([mesh.record(resolutions, 'ace').state, mesh.shapes('ace')]).to.eql(['monitoring', before]);
  });

  it('asks no container until its runtime has been given the resolver', async () => {
    const mesh = await memoryMesh({});
    const seen = () => [mesh.record(resolutions, 'ace').state, mesh.shape('ace', checkIds.standing).env.CONTAINERS];
    mesh.answer = (_node, { id }) => (id === DAEMON ? 'pending' : undefined);
    await mesh.save(store, 1000);
    expect(seen()).to.eql(['configuring', '']);
    mesh.answer = undefined;
    await mesh.settle();
    expect(seen()).to.eql(['monitoring', 'docker']);
  });

  it("opens a record of the first release's states where it stood", async () => {
    const reopen = async (mesh, state) => {
      const document = { ...mesh.record(resolutions, 'ace'), state };
      await mesh.state.put(resolutions.journal, [{ type: resolutions, key: 'ace', document }]);
      await mesh.restart();
      return [mesh.record(resolutions, 'ace').state, mesh.shapes('ace')];
    };
    const mesh = await on({});
    const inUse = mesh.shapes('ace');
    // From an earlier state, this would take resolv.conf back.
    mesh.answer = (_node, { id }) => (id === 'action:resolver-answers' ? 'pending' : undefined);
    await mesh.settle();
    for (const state of ['telling', 'verifying', 'verified', 'restartOwed', 'faulty'])
      expect(await reopen(mesh, state), state).to.eql(['monitoring', inUse]);
    mesh.answer = (_node, { id }) => (id === 'action:resolver-forgotten' ? { state: 'failed' } : undefined);
    await mesh.save({ 'dnsmasq.yaml': null });
    const removed = mesh.shapes('ace');
    expect(await reopen(mesh, 'listing')).to.eql(['retiring', removed]);
  });

  it("names a runtime's file that cannot be changed, and holds up no container", async () => {
    const answer = (_node, { id }) => (id === DAEMON ? { state: 'failed', message: 'it is not JSON' } : undefined);
    const mesh = await memoryMesh(store, { answer });
    expect(mesh.ready(resolutions, 'ace').message).to.include('daemon.json').and.include('it is not JSON');
    expect(mesh.shapes('ace', 'container')).to.have.length(1);
  });
});
