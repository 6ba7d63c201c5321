import { expect } from 'chai';
import { defaultMesh } from '../../../controllers/roster/settings.ts';
import { schemas } from '../../../resources/schema/schemas.ts';
import { instances } from '../../../resources/records/instance.ts';
import { nodes, settings } from '../../../resources/records/node.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const node = (name, spec = {}) => ({ [`${name}.yaml`]: resource('Node', name, spec) });
const web = {
  'web.yaml': resource('Assignment', 'web', { node: 'ace', module: { containers: { app: { image: 'busybox' } } } }),
};
const hosts = (mesh, name) => mesh.text(mesh.shape(name, 'file:/etc/hosts#meshwright').content);
const address = (mesh, name) => mesh.value(nodes, name).address;

describe('the roster', () => {
  it('has the defaults of the Mesh schema', () => {
    expect(defaultMesh).to.deep.equal(schemas.Mesh.parse({}));
  });

  it('allocates an address once, and around those that are asked for', async () => {
    const mesh = await memoryMesh({ ...node('mid'), ...node('zed', { address: '10.99.0.1' }) });
    await mesh.save(node('ace'));
    await mesh.restart();
    expect(['ace', 'mid', 'zed'].map((name) => address(mesh, name))).to.deep.equal([
      '10.99.0.3',
      '10.99.0.2',
      '10.99.0.1',
    ]);
  });

  it('refuses the newcomer to an address, and one outside the network', async () => {
    const mesh = await memoryMesh(node('zed'));
    await mesh.save({ ...node('ace', { address: '10.99.0.1' }), ...node('far', { address: '10.1.1.1' }) });
    expect(address(mesh, 'zed')).to.equal('10.99.0.1');
    expect((await mesh.problems()).map(({ message }) => message)).to.deep.equal([
      'ace cannot have the address 10.99.0.1: zed has it.',
      "far cannot have the address 10.1.1.1: it is outside the mesh's network, 10.99.0.0/16.",
    ]);
  });

  it('names each node in full and bare, by its overlay address or else its endpoint', async () => {
    const overlay = {
      'wg.yaml': resource('Assignment', 'wg', { module: 'wireguard', node: 'ace', holds: ['mesh-overlay'] }),
    };
    const mesh = await memoryMesh({
      ...node('ace', { endpoint: '203.0.113.1' }),
      ...node('bee', { endpoint: '203.0.113.2' }),
      ...overlay,
    });
    expect(hosts(mesh, 'bee')).to.equal('10.99.0.1 ace.internal ace\n203.0.113.2 bee.internal bee\n');
    expect(hosts(mesh, 'ace')).to.equal(hosts(mesh, 'bee'));
  });

  it('follows presence without changing any declaration', async () => {
    const mesh = await memoryMesh({ ...node('ace'), ...web }, { profiles: { ace: null } });
    expect([mesh.record(nodes, 'ace').state, mesh.record(instances, 'web.ace').state]).to.deep.equal([
      'invited',
      'waiting',
    ]);
    await mesh.link('ace');
    const before = mesh.declaration('ace');
    await mesh.link('ace', {}, { connected: false, since: Date.UTC(2030, 0, 2) });
    expect(mesh.ready(nodes, 'ace').message).to.include('disconnected since 2030-01-02');
    await mesh.link('ace');
    expect(mesh.record(nodes, 'ace').state).to.equal('linked');
    expect(mesh.declaration('ace')).to.deep.equal(before);
  });

  it('holds the removal of a linked node, and not of one that never joined', async () => {
    const mesh = await memoryMesh(
      { ...node('ace'), ...node('bee'), ...node('new'), ...web },
      { profiles: { new: null } },
    );
    mesh.answer = (name) => (name === 'ace' ? 'pending' : undefined);
    await mesh.save({ 'ace.yaml': null, 'new.yaml': null });
    expect(hosts(mesh, 'bee')).to.include('ace.internal').and.not.to.include('new.internal');
    await mesh.confirm();
    expect(hosts(mesh, 'bee')).not.to.include('ace.internal');
    expect(mesh.ready(instances, 'web.ace').reason).to.equal('UnknownNode');
  });

  it('clears a node that is asked to leave', async () => {
    const mesh = await memoryMesh({ ...node('ace'), ...web });
    await mesh.request('leave', 'ace');
    expect(mesh.record(nodes, 'ace').state).to.equal('left');
    expect(mesh.shapes('ace', 'container')).to.deep.equal([]);
  });

  it('does not wait for a dead node to confirm what is removed from it', async () => {
    const motd = {
      'motd/module.yaml': resource('Module', 'motd'),
      'motd/files/etc/motd': 'hi',
      'motd.yaml': resource('Assignment', 'motd', { module: 'motd', node: 'ace' }),
    };
    const mesh = await memoryMesh({ ...node('ace'), ...motd });
    await mesh.request('leave', 'ace', { force: true });
    expect(mesh.record(nodes, 'ace').state).to.equal('left');
    expect(mesh.history.flatMap(({ removals }) => removals)).to.deep.equal([]);
  });

  for (const change of [
    { suffix: 'lan.example' },
    { network: '10.98.0.0/16' },
    { link: 'https://other.example:7443' },
  ]) {
    const [[field, value]] = Object.entries(change);
    it(`holds a change of the mesh's ${field}, and lets the rest of the edit through`, async () => {
      const mesh = await memoryMesh({ ...node('ace'), 'mesh.yaml': resource('Mesh', 'home') });
      await mesh.save({ 'mesh.yaml': resource('Mesh', 'home', { ...change, upstreams: ['192.0.2.9'] }) });
      expect(mesh.value(settings, 'mesh')[field]).not.to.equal(value);
      expect(mesh.value(settings, 'mesh').upstreams).to.deep.equal(['192.0.2.9']);
      await mesh.confirm();
      expect(mesh.value(settings, 'mesh')[field]).to.equal(value);
    });
  }
});
