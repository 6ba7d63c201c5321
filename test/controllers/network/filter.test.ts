import { expect } from 'chai';
import { peerings } from '../../../resources/records/network.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const RULES = 'file:/etc/mesh/filter/rules.nft';
const holding = (module, seat) => resource('Assignment', module, { module, nodes: 'all', holds: [seat] });
const ace = (spec = {}) => ({ 'ace.yaml': resource('Node', 'ace', spec) });
const store = {
  ...ace(),
  'nftables.yaml': holding('nftables', 'mesh-filter'),
  'wireguard.yaml': holding('wireguard', 'mesh-overlay'),
};
const always = ['22/tcp from public', '7443/tcp from public', '51820/udp from public'];
const rulesOf = (mesh) => mesh.text(mesh.shape('ace', RULES).content);

function web(endpoints, firewall = []) {
  const module = {
    containers: { app: { image: 'busybox' } },
    endpoints: Object.fromEntries(
      Object.keys(endpoints).map((name, index) => [name, { container: 'app', port: 80 + index }]),
    ),
    firewall,
  };
  return { 'web.yaml': resource('Assignment', 'web', { module, node: 'ace', endpoints }) };
}

describe('the filter', () => {
  it("opens each port as far as its reach, and modules' and the Node's rules", async () => {
    const endpoints = {
      a: { reach: 'machine', port: 8001 },
      b: { reach: 'mesh', port: 8002 },
      c: { reach: 'public', port: 8003 },
      d: {},
    };
    const mesh = await memoryMesh({
      ...store,
      ...ace({ firewall: [{ port: 443, from: 'lan' }], site: { name: 'home', address: '192.168.1.20/24' } }),
      ...web(endpoints, [{ port: 9418, protocol: 'udp', from: 'mesh' }]),
    });
    const asked = ['443/tcp from lan', '8002/tcp from mesh', '8003/tcp from public', '9418/udp from mesh'];
    expect(mesh.value(peerings, 'ace').open).to.have.members([...always, ...asked]);
    expect(rulesOf(mesh))
      .to.include('ip saddr 192.168.1.0/24 meta l4proto tcp th dport { 443 } accept')
      .and.include('iifname "mesh0" meta l4proto tcp ct status dnat ct original proto-dst { 8002 } accept');
    await mesh.save({ 'web.yaml': null });
    expect(mesh.value(peerings, 'ace').open).to.have.members([...always, '443/tcp from lan']);
  });

  it("opens a host-network app's own port to everyone only when its public route also names the port", async () => {
    const module = {
      containers: { app: { image: 'busybox', hostNetwork: true } },
      endpoints: { web: { container: 'app', port: 8123, route: 'home' } },
    };
    const home = (more) => ({
      'home.yaml': resource('Assignment', 'home', {
        module,
        node: 'ace',
        endpoints: { web: { reach: 'public', ...more } },
      }),
    });
    const mesh = await memoryMesh({ ...store, ...ace({ publicDomain: 'example.org' }), ...home() });
    expect(mesh.value(peerings, 'ace').open).to.have.members([...always, '8123/tcp from mesh']);
    await mesh.save(home({ port: 8123 }));
    expect(mesh.value(peerings, 'ace').open).to.have.members([...always, '8123/tcp from public']);
  });

  it("never closes the link's or the tunnel's port, nor sshd's unless the Node says so", async () => {
    const narrow = [
      { port: 7443, from: 'machine' },
      { port: 51820, protocol: 'udp', from: 'mesh' },
      { port: 2222, from: 'mesh' },
    ];
    const mesh = await memoryMesh(
      { ...store, ...ace({ firewall: narrow }) },
      { profiles: { ace: { sshPorts: [2222] } } },
    );
    expect(mesh.value(peerings, 'ace').open).to.have.members(['2222/tcp from public', ...always.slice(1)]);
    await mesh.save(ace({ ssh: { from: 'mesh' } }));
    expect(mesh.value(peerings, 'ace').open).to.have.members(['2222/tcp from mesh', ...always.slice(1)]);
  });

  it("does not widen an endpoint that has the link's port number", async () => {
    const mesh = await memoryMesh({ ...store, ...web({ a: { reach: 'mesh', port: 7443 } }) });
    expect(mesh.value(peerings, 'ace').open).to.include('7443/tcp from mesh');
  });

  it("takes `mesh` to mean the other nodes' own addresses where there is no overlay", async () => {
    const { 'wireguard.yaml': _, ...rest } = store;
    const far = { 'far.yaml': resource('Node', 'far', { endpoint: '203.0.113.9' }) };
    const mesh = await memoryMesh({ ...rest, ...far, ...web({ a: { reach: 'mesh', port: 8002 } }) });
    expect(rulesOf(mesh)).to.include('ip saddr @nodes4 meta l4proto tcp th dport { 8002 } accept');
    expect(mesh.text(mesh.shape('ace', 'file:/etc/mesh/filter/nodes.nft').content)).to.include('{ 203.0.113.9 }');
  });

  it("does not take a bridge that leads outside for one of Docker's", async () => {
    const networks = [
      { range: '192.168.1.0/24', interface: 'br-lan' },
      { range: '172.18.0.0/16', interface: 'br-0123456789ab' },
    ];
    const mesh = await memoryMesh(store, { profiles: { ace: { networks } } });
    expect(rulesOf(mesh)).to.include('iifname "br-lan" return').and.not.include('br-0123456789ab');
  });

  it('drops nothing on a busy machine that has not taken it, and still clamps for the tunnel', async () => {
    const mesh = await memoryMesh(store, { profiles: { ace: { busy: ['nginx listens on 80'] } } });
    expect(rulesOf(mesh)).to.include('maxseg').and.not.include('drop');
  });

  it('is checked by nft and put on trial, and starts before the tunnel and the runtime', async () => {
    const mesh = await memoryMesh(store);
    expect(mesh.shape('ace', RULES)).to.deep.include({
      validate: ['nft', '-c', '-f', '{}'],
      trial: { group: 'filter' },
    });
    expect(mesh.shape('ace', 'service:mesh-filter').run.before).to.include.members([
      'mesh-overlay',
      'mesh-resolver',
      'docker',
    ]);
    expect(mesh.shape('ace', 'service:mesh-overlay').trial.probe).to.be.an('array');
  });

  it('says that a change was undone, and tries the next', async () => {
    const mesh = await memoryMesh(store);
    mesh.answer = (_node, { id }) =>
      id === RULES ? { state: 'reverted', message: 'it cut this node off' } : undefined;
    await mesh.save(ace({ firewall: [{ port: 80, from: 'public' }] }));
    expect(mesh.ready(peerings, 'ace').reason).to.equal('Reverted');
    expect(mesh.record(peerings, 'ace').state).to.equal('reverted');
    expect(mesh.ready(peerings, 'ace').message)
      .to.include('undid a change to its filter')
      .and.include('it cut this node off');
    mesh.answer = (_node, { id, trial }) =>
      id === RULES ? 'pending' : trial?.group === 'filter' ? { state: 'reverted' } : undefined;
    await mesh.save(ace());
    expect(mesh.ready(peerings, 'ace').reason, 'while only the old verdict is known').to.equal('Pending');
    mesh.answer = undefined;
    await mesh.settle();
    expect(mesh.ready(peerings, 'ace').reason).to.equal('Confirmed');
    expect(mesh.record(peerings, 'ace').state).to.equal('confirmed');
  });

  it('stays in place when its seat is handed to another assignment', async () => {
    const mesh = await memoryMesh(store);
    const since = mesh.history.length;
    const renamed = resource('Assignment', 'filter', { module: 'nftables', nodes: 'all', holds: ['mesh-filter'] });
    await mesh.save({ 'nftables.yaml': renamed });
    await mesh.confirm();
    const rules = mesh.history.slice(since - 1).map(({ shapes }) => shapes.find(({ id }) => id === RULES)?.digest);
    expect([...new Set(rules)]).to.deep.equal([mesh.shape('ace', RULES).digest]);
  });

  it('stays on a node that leaves until its containers have gone', async () => {
    const mesh = await memoryMesh({ ...store, ...web({ a: { reach: 'mesh', port: 8002 } }) });
    const since = mesh.history.length;
    await mesh.request('leave', 'ace');
    const seen = mesh.history.slice(since).map((declaration) => ({
      filters: declaration?.shapes.some(({ id }) => id === RULES) ?? false,
      removesContainer: declaration?.removals.some(({ id }) => id.startsWith('container:')) ?? false,
    }));
    expect(seen.filter(({ removesContainer }) => removesContainer).map(({ filters }) => filters))
      .to.include(true)
      .and.not.include(false);
    expect(seen.at(-1).filters).to.equal(false);
  });

  it('goes with its seat', async () => {
    const mesh = await memoryMesh(store);
    await mesh.save({ 'nftables.yaml': null, 'wireguard.yaml': null });
    expect(mesh.shapes('ace', 'service')).to.deep.equal([]);
    expect(mesh.ready(peerings, 'ace').reason).to.equal('NothingHeld');
    expect(mesh.record(peerings, 'ace').state).to.equal('idle');
  });
});
