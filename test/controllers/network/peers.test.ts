import { expect } from 'chai';
import { peerings } from '../../../resources/records/network.ts';
import { fakeProfile } from '../../../runtime/plane/reconcile/fake-host.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const PEERS = 'file:/etc/mesh/overlay/peers.conf';
const SITE = 'file:/etc/mesh/overlay/site.conf';
const home = (address) => ({ site: { name: 'home', address } });
const store = {
  'wireguard.yaml': resource('Assignment', 'wireguard', { module: 'wireguard', nodes: 'all', holds: ['mesh-overlay'] }),
  'forwarding.yaml': resource('Assignment', 'hub', { module: 'hub', node: 'hub', holds: ['mesh-hub'] }),
  'hub.yaml': resource('Node', 'hub', { endpoint: 'hub.example.org', address: '10.99.0.1' }),
  'vps.yaml': resource('Node', 'vps', { endpoint: '2001:db8::7', address: '10.99.0.2' }),
  'ace.yaml': resource('Node', 'ace', { ...home('192.168.1.20/24'), address: '10.99.0.3' }),
  'nas.yaml': resource('Node', 'nas', { ...home('192.168.1.21/24'), address: '10.99.0.4' }),
  'lap.yaml': resource('Node', 'lap', { address: '10.99.0.5' }),
};

/** By name, each peer's settings but its key. */
function peersIn(mesh, node, id = PEERS) {
  const sections = mesh.text(mesh.shape(node, id).content).split('\n\n# ').slice(1);
  return Object.fromEntries(
    sections.map((section) => section.trim().split('\n')).map(([name, , , ...lines]) => [name, lines.join(', ')]),
  );
}

const condition = (mesh, node, type) => mesh.record(peerings, node).conditions.find((it) => it.type === type);

describe('peers', () => {
  it('has a node behind NAT dial those with an endpoint, and reach all others through the hub', async () => {
    const mesh = await memoryMesh(store);
    expect(peersIn(mesh, 'lap')).to.deep.equal({
      hub: 'AllowedIPs = 10.99.0.0/16, Endpoint = hub.example.org:51820, PersistentKeepalive = 25',
      vps: 'AllowedIPs = 10.99.0.2/32, Endpoint = [2001:db8::7]:51820, PersistentKeepalive = 25',
    });
    expect(peersIn(mesh, 'vps')).to.include({ lap: 'AllowedIPs = 10.99.0.5/32', ace: 'AllowedIPs = 10.99.0.3/32' });
    expect(peersIn(mesh, 'ace', SITE).nas).to.equal('AllowedIPs = 10.99.0.4/32, Endpoint = 192.168.1.21:51820');
    expect(mesh.value(peerings, 'lap').overlay).to.deep.equal({ address: '10.99.0.5', through: 'hub' });
    expect(mesh.ready(peerings, 'lap').reason).to.equal('Confirmed');
  });

  it('forwards on the hub alone', async () => {
    const mesh = await memoryMesh(store);
    const settings = (node) => mesh.shape(node, 'file:/etc/mesh/overlay/settings').content;
    expect([settings('hub'), settings('vps')]).to.deep.equal([
      'ADDRESS=10.99.0.1/16\nPORT=51820\nHUB=yes\n',
      'ADDRESS=10.99.0.2/16\nPORT=51820\nHUB=no\n',
    ]);
  });

  it('shares one list between all nodes of a kind, and leaves those behind NAT alone when another joins', async () => {
    const mesh = await memoryMesh(store);
    const [hidden, service] = [mesh.shape('lap', PEERS), mesh.shape('hub', 'service:mesh-overlay')];
    await mesh.save({ 'new.yaml': resource('Node', 'new') });
    expect(mesh.shape('hub', PEERS).content).to.deep.equal(mesh.shape('vps', PEERS).content);
    expect(peersIn(mesh, 'hub')).to.have.property('new');
    expect([mesh.shape('lap', PEERS), mesh.shape('new', PEERS)]).to.deep.equal([hidden, hidden]);
    expect(mesh.shape('hub', 'service:mesh-overlay')).to.deep.equal(service);
    expect(mesh.shape('hub', PEERS))
      .to.deep.include({ reloads: [service.id] })
      .and.not.have.property('restarts');
  });

  it('lists no node before its key is known, and none whose key is not one', async () => {
    const keys = { ...fakeProfile('nas').keys, wireguard: 'x\n[Peer]\nAllowedIPs = 0.0.0.0/0' };
    const mesh = await memoryMesh(store, { profiles: { lap: null, nas: { keys } } });
    expect(peersIn(mesh, 'hub')).to.have.keys('ace', 'hub', 'vps');
    expect(mesh.ready(peerings, 'nas').reason).to.equal('Keying');
    expect(mesh.record(peerings, 'nas').state).to.equal('keying');
  });

  it('says which nodes have no path to each other', async () => {
    const mesh = await memoryMesh({ ...store, 'hub.yaml': resource('Node', 'hub', home('192.168.1.2/24')) });
    expect(condition(mesh, 'ace', 'Meshed')).to.include({ status: 'False', reason: 'NoPath' });
    expect(condition(mesh, 'ace', 'Meshed').message)
      .to.include('no path to lap')
      .and.include('hub has no endpoint');
    expect(condition(mesh, 'vps', 'Meshed').status).to.equal('True');
  });

  it('leaves out the second of two nodes with one address or one key, and names the first', async () => {
    const mesh = await memoryMesh(
      { ...store, 'nas.yaml': resource('Node', 'nas', home('192.168.1.20/24')) },
      { profiles: { lap: { keys: fakeProfile('hub').keys } } },
    );
    expect(mesh.ready(peerings, 'nas'))
      .to.include({ reason: 'AddressClash' })
      .and.have.property('message')
      .that.includes('ace');
    expect(mesh.ready(peerings, 'lap').reason).to.equal('KeyClash');
    expect(peersIn(mesh, 'vps')).to.have.keys('ace', 'hub', 'vps');
  });

  it('leaves out the newcomer to an endpoint, whatever its name, and across restarts', async () => {
    const mesh = await memoryMesh(store);
    const before = mesh.declaration('lap');
    await mesh.save({
      'abe.yaml': resource('Node', 'abe', { endpoint: '2001:db8::7' }),
      'ann.yaml': resource('Node', 'ann', { endpoint: 'hub.example.org' }),
    });
    await mesh.restart();
    const reasons = ['abe', 'ann', 'hub', 'vps'].map((node) => mesh.ready(peerings, node).reason);
    expect(reasons).to.deep.equal(['AddressClash', 'AddressClash', 'Confirmed', 'Confirmed']);
    expect(mesh.shape('lap', PEERS)).to.deep.equal(before.shapes.find(({ id }) => id === PEERS));
  });

  it('sets up no tunnel over a range that the machine uses, and keeps one that it has', async () => {
    const networks = [{ range: '10.99.4.0/24', interface: 'eth1' }];
    const mesh = await memoryMesh(store, { profiles: { lap: { networks } } });
    expect(mesh.ready(peerings, 'lap').message).to.include('10.99.4.0/24').and.include('eth1');
    expect(mesh.shape('lap', 'service:mesh-overlay')).to.equal(undefined);

    const before = mesh.shapes('ace');
    await mesh.link('ace', { networks });
    expect(mesh.ready(peerings, 'ace').reason).to.equal('RangeInUse');
    expect(mesh.record(peerings, 'ace').state).to.equal('blocked');
    expect(mesh.shapes('ace')).to.deep.equal(before);
  });

  it('changes nothing when a node comes and goes, or the controllers restart', async () => {
    const mesh = await memoryMesh(store);
    const sent = mesh.history.length;
    await mesh.link('ace', {}, { connected: false });
    await mesh.restart();
    expect(mesh.history).to.have.length(sent);
  });
});
