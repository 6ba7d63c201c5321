import { expect } from 'chai';
import { leftCopies } from '../../../resources/copies.ts';
import { installs } from '../../../resources/records/install.ts';
import { appIdentities } from '../../../resources/records/identity.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { assigned, containersOf, database, everDeclared, moduleOf, script, twoNodes } from '../../support/modules.ts';

const containers = { web: { image: 'busybox', data: { files: { path: '/data' } } } };
const app = moduleOf('app', { containers, migrations: { container: 'web' } }, { 'migrations/1-a': script() });
const start = (more = {}, options = {}) => memoryMesh({ ...twoNodes, ...app, ...assigned('app'), ...more }, options);
const where = (mesh) =>
  ['ace', 'hub'].filter((node) => mesh.shapes(node, 'container').some(({ role }) => role === 'app/web'));
const actions = (mesh, pattern) =>
  everDeclared(mesh, ({ id }) => id.startsWith('action:') && pattern.test(id)).map(({ node }) => node);
const held = (mesh) => mesh.holds().map(({ message }) => message);
/** A host that has lost the first copy of an id. */
const lost =
  (id) =>
  (_node, { path, data }) =>
    path === `/var/lib/mesh/data/${id}` && data.copy.endsWith('/0')
      ? { state: 'held', reason: 'DataMissing', message: 'has none: it is gone', fix: 'Put it back.' }
      : undefined;
const measured = (_node, { id }) => (id.endsWith('/measure') ? { facts: { output: '2048 3 1700000000' } } : undefined);

describe('data that is missing', () => {
  it('is held, and its instance runs on when it is back, with no migration repeated', async () => {
    const mesh = await start();
    expect(mesh.shape('ace', 'directory:/var/lib/mesh/data/app').data).to.include({ expect: 'marked' });
    mesh.answer = lost('app');
    mesh.history.length = 0;
    await mesh.restart();
    expect([held(mesh), where(mesh)]).to.eql([['app had data on ace, and has none: it is gone'], []]);
    const [{ id }] = mesh.holds();
    mesh.answer = undefined;
    await mesh.settle();
    expect([held(mesh), where(mesh), actions(mesh, /migrations/)]).to.eql([[], ['ace'], []]);
    await mesh.request('confirm', id);
    mesh.answer = lost('app');
    await mesh.settle();
    expect(held(mesh), 'an earlier confirmation does not fit').to.have.length(1);
  });

  it('is given up on confirmation, and its migrations run again before it starts', async () => {
    const mesh = await start();
    mesh.answer = lost('app');
    await mesh.settle();
    mesh.history.length = 0;
    await mesh.confirm();
    const first = (test) => mesh.history.findIndex(({ shapes }) => shapes.some(test));
    const migration = first(({ id }) => id === 'action:app/migrations/1-a');
    expect(migration).to.be.within(0, first(({ type }) => type === 'container') - 1);
    expect([held(mesh), where(mesh), mesh.ready(installs, 'app.ace').status]).to.eql([[], ['ace'], 'True']);
  });

  it('of a provider names its consumers, and is granted and migrated anew, in that order', async () => {
    const shop = moduleOf(
      'shop',
      { containers: { web: { image: 'busybox' } }, requires: database, migrations: { container: 'web' } },
      { 'migrations/postgres-database/1-schema': script() },
    );
    const mesh = await memoryMesh({ ...twoNodes, ...shop, ...assigned('shop'), ...assigned('postgres') });
    const before = containersOf(mesh, 'shop');
    const grant = () => mesh.shapes('ace').find(({ id }) => id.includes('/access/'))?.when.key;
    const granted = grant();
    mesh.answer = lost('postgres');
    await mesh.settle();
    expect(held(mesh)).to.match(/That includes what it kept for shop/);
    mesh.history.length = 0;
    mesh.answer = (node, shape) => (shape.id.includes('/access/') ? 'pending' : lost('postgres')(node, shape));
    await mesh.confirm();
    expect(grant()).to.be.a('string').and.not.to.equal(granted);
    expect(actions(mesh, /migrations/)).to.eql([]);
    mesh.answer = lost('postgres');
    await mesh.settle();
    expect([actions(mesh, /migrations/), containersOf(mesh, 'shop')]).to.eql([['ace'], before]);
  });

  it('is looked for by a host that is upgraded, with no container changed', async () => {
    const mesh = await start({}, { profiles: { ace: { capability: undefined } } });
    const before = mesh.shapes('ace', 'container').map(({ id, mounts }) => [id, mounts]);
    expect(mesh.shapes('ace', 'directory').filter(({ data }) => data)).to.eql([]);
    mesh.history.length = 0;
    await mesh.link('ace', { capability: 1 });
    const folders = mesh.history.flatMap(({ shapes }) => shapes.flatMap(({ data }) => data?.expect ?? []));
    expect([...new Set(folders)]).to.eql(['present', 'marked']);
    for (const { shapes } of mesh.history)
      expect(shapes.filter(({ type }) => type === 'container').map(({ id, mounts }) => [id, mounts])).to.eql(before);
  });
});

describe('a copy of data that is left behind', () => {
  async function movedAway() {
    const mesh = await start({}, { answer: measured });
    await mesh.save(assigned('app', { node: 'hub' }));
    await mesh.confirm();
    expect([where(mesh), held(mesh)]).to.eql([['hub'], []]);
    return mesh;
  }

  it('is named, with its size and age, by the hold on moving back', async () => {
    const mesh = await movedAway();
    await mesh.pass(3 * 86_400_000);
    mesh.history.length = 0;
    await mesh.save(assigned('app'));
    expect(held(mesh)).to.match(
      /start on the older copy of its data that it left there \(2 MiB, last used 3 days ago\)/,
    );
    await mesh.confirm();
    expect([where(mesh), held(mesh), actions(mesh, /migrations/)]).to.eql([['ace'], [], []]);
  });

  for (const [what, prepare, says] of [
    ['with none', start, /would start on hub with none. Its data is in \/var\/lib\/mesh\/data\/app\/files on ace/],
    ['on an older copy', movedAway, /older copy of its data, in \S+ on ace \(2 MiB.*The newer is in \S+ on hub/],
  ]) {
    it(`holds an assignment that is deleted, and later put back to start ${what}`, async () => {
      const mesh = await prepare();
      const [from] = where(mesh);
      const to = from === 'ace' ? 'hub' : 'ace';
      await mesh.save({ 'app.yaml': null });
      await mesh.pass(86_400_000);
      await mesh.save(assigned('app', { node: to }));
      expect(held(mesh)).to.match(says);
      expect(where(mesh)).to.eql([]);
      await mesh.save(assigned('app', { node: from }));
      expect([where(mesh), held(mesh)]).to.eql([[from], []]);
      await mesh.save({ 'app.yaml': null });
      await mesh.save(assigned('app', { node: to }));
      await mesh.confirm();
      expect([where(mesh), held(mesh)]).to.eql([[to], []]);
    });
  }

  it('on a node that is written off holds the instance that follows it', async () => {
    const mesh = await start();
    await mesh.save({ 'ace.yaml': null, ...assigned('app', { node: 'hub' }) });
    await mesh.request('confirm', mesh.holds().find(({ message }) => !message.startsWith('app')).id);
    expect(held(mesh)).to.match(/app had data, and would start on hub with none/);
    expect(where(mesh)).to.eql([]);
  });

  it('holds no further instance of an assignment that runs on several nodes', async () => {
    const mesh = await start();
    await mesh.save(assigned('app', { nodes: 'all' }));
    await mesh.save(assigned('app'));
    await mesh.save(assigned('app', { nodes: 'all' }));
    expect([where(mesh), held(mesh)]).to.eql([['ace', 'hub'], []]);
  });

  it('is not purged from under an instance whose module has dropped its data, then or later', async () => {
    const mesh = await start();
    const dropped = moduleOf('app', { containers: { web: { image: 'busybox' } } }, { 'migrations/1-a': null });
    await mesh.save(dropped);
    await mesh.request('purge', 'app.ace');
    expect(mesh.value(appIdentities, 'app').copies.ace.left.refused.refusal.message).to.include('app runs there');
    await mesh.save({ 'app.yaml': null });
    expect(actions(mesh, /purge/)).to.eql([]);
  });

  it('by the first release is found, and what is in use is not taken for one', async () => {
    const mesh = await start({ ...assigned('control-plane', { node: 'hub' }) }, { answer: measured });
    await mesh.save(assigned('app', { node: 'hub' }));
    await mesh.confirm();
    const asReleased = mesh.state
      .list(appIdentities)
      .map((it) => ({ ...it, value: { ...it.value, copies: undefined } }));
    await mesh.state.put(
      appIdentities.journal,
      asReleased.map((document) => ({ type: appIdentities, key: document.key, document })),
    );
    await mesh.restart();
    const left = mesh.state
      .list(appIdentities)
      .flatMap(({ key, value }) => leftCopies(value).map(([node, it]) => [key, node, it.left.usedAt]));
    expect([left, where(mesh), held(mesh)]).to.eql([[['app', 'ace', 1_700_000_000_000]], ['hub'], []]);
  });

  it('is purged by itself, and never one that is in use', async () => {
    const mesh = await movedAway();
    await mesh.request('purge', 'app.hub');
    await mesh.request('purge', 'app.ace');
    expect(actions(mesh, /purge/)).to.eql(['ace']);
    expect(mesh.value(appIdentities, 'app').nodes).to.eql(['hub']);
    mesh.history.length = 0;
    await mesh.save(assigned('app'));
    expect(held(mesh)).to.match(/start with no data/);
    await mesh.confirm();
    expect([actions(mesh, /migrations/), actions(mesh, /purge/)]).to.eql([['ace'], []]);
  });
});
