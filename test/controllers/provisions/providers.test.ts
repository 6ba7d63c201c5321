import { expect } from 'chai';
import { grants } from '../../../resources/records/install.ts';
import { releases } from '../../../resources/records/release.ts';
import { appIdentities } from '../../../resources/records/identity.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import {
  assigned,
  containersOf,
  database,
  envOf,
  everDeclared,
  moduleOf,
  onlyProblem,
  opened,
  runs,
  twoNodes,
} from '../../support/modules.ts';

const app = moduleOf('app', {
  requires: database,
  containers: { web: { image: 'busybox', data: { files: { path: '/data' } } } },
});
const overlay = {
  ...assigned('wireguard', { nodes: 'all', holds: ['mesh-overlay'] }),
  ...assigned('nftables', { nodes: 'all', holds: ['mesh-filter'] }),
};
const postgres = (name, spec = {}) => assigned(name, { module: 'postgres', ...spec });
const wide = { node: 'hub', endpoints: { sql: { reach: 'mesh' } } };
const base = { ...twoNodes, ...app, ...assigned('app') };
const providerOf = (mesh) => mesh.value(releases, 'app.ace').bindings['postgres-database'].provider;
const steps = (mesh) =>
  everDeclared(mesh, (shape) => shape.type === 'action' && shape.command[0]?.includes('/provisioner/')).map(
    ({ shape }) => `${shape.command[0].split('/').pop()} ${shape.env.MESH_USER}`,
  );
const hold = (test) => (_node, shape) => (test(shape) ? 'pending' : undefined);

describe('providers', () => {
  it('gives each consumer credentials of its own, and starts it only once they are granted', async () => {
    const answer = hold(runs('/grant'));
    const mesh = await memoryMesh(
      { ...base, ...postgres('db'), ...assigned('other-app', { module: 'app' }) },
      { answer },
    );
    expect(containersOf(mesh, 'db')).to.have.length(1);
    expect(containersOf(mesh, 'app')).to.deep.equal([]);
    mesh.answer = undefined;
    await mesh.settle();
    const [one, two] = [envOf(mesh, 'app'), envOf(mesh, 'other-app')];
    expect(one).to.include({ HOST: 'db.db.mesh', PORT: '5432', USER: 'u1_app', NAME: 'db_app' });
    expect(two).to.include({ USER: 'u1_other_app', NAME: 'db_other_app' });
    expect(one.PASSWORD).not.to.equal(two.PASSWORD);
    const grant = mesh.shapes('ace', 'action').find((shape) => shape.env?.MESH_USER === 'u1_app');
    expect(opened(mesh, grant.env)).to.include({ MESH_PASSWORD: one.PASSWORD, MESH_DATABASE: 'db_app' });
    expect(JSON.stringify(mesh.history)).not.to.contain(one.PASSWORD);
  });

  it('fills in the fields that a provider adds, and refuses one that it lacks', async () => {
    const wants = (field) =>
      moduleOf('app', {
        requires: { 'postgres-database': { env: { URL: field } } },
        containers: { web: { image: 'busybox' } },
      });
    const mesh = await memoryMesh({ ...base, ...wants('url'), ...postgres('db') });
    expect(envOf(mesh, 'app').URL).to.match(/^postgresql:\/\/u1_app:[0-9a-f]{48}@db\.db\.mesh:5432\/db_app$/);
    expect(containersOf(mesh, 'app')[0].env.URL).to.have.keys('sealed');
    await mesh.save(wants('pasword'));
    expect((await onlyProblem(mesh)).fix).to.contain('"password"');
  });

  it('prefers the named provider, then one on the same node, then the holder of a seat', async () => {
    const far = {
      ...overlay,
      ...postgres('holder', { ...wide, holds: ['mesh-store'] }),
      ...postgres('aside', { node: 'hub' }),
    };
    const byHolder = await memoryMesh({ ...base, ...far });
    expect(envOf(byHolder, 'app')).to.include({ HOST: 'hub.internal', PORT: '5432' });
    expect(providerOf(byHolder)).to.equal('holder.hub');
    const byNode = await memoryMesh({ ...base, ...far, ...postgres('near') });
    expect(providerOf(byNode)).to.equal('near.ace');
    await byNode.save(assigned('app', { providers: { 'postgres-database': 'holder' } }));
    expect(providerOf(byNode)).to.equal('holder.hub');
    expect(steps(byNode)).to.deep.equal(['grant u1_app', 'grant u1_app', 'revoke u1_app']);
  });

  it('stays bound when a better provider comes, also after being deleted and put back', async () => {
    const mesh = await memoryMesh({ ...base, ...overlay, ...postgres('far', wide) });
    const before = containersOf(mesh, 'app');
    await mesh.save(postgres('near', { holds: ['mesh-store'] }));
    await mesh.restart();
    expect(containersOf(mesh, 'app')).to.deep.equal(before);
    await mesh.save({ 'app.yaml': null });
    await mesh.save(assigned('app'));
    expect(containersOf(mesh, 'app')).to.deep.equal(before);
  });

  it("waits for the best provider's node to link, and does not settle for another", async () => {
    const stores = {
      ...overlay,
      ...postgres('holder', { ...wide, holds: ['mesh-store'] }),
      ...postgres('plain', { ...wide, node: 'third' }),
    };
    const third = { 'third.yaml': twoNodes['ace.yaml'].replace('ace', 'third') };
    const mesh = await memoryMesh({ ...base, ...third, ...stores }, { profiles: { hub: null } });
    expect(mesh.ready(releases, 'app.ace').reason).to.equal('WaitingForProvider');
    await mesh.link('hub');
    expect(providerOf(mesh)).to.equal('holder.hub');
  });

  for (const [what, files, message, fix] of [
    ['nothing provides', {}, 'nothing that is assigned provides it', 'postgres'],
    [
      'several provide',
      { ...postgres('one'), ...postgres('two') },
      'several provide it: one, two',
      'providers: {postgres-database: one}',
    ],
    ['does not reach its node', postgres('db', { node: 'hub' }), 'it runs on hub', '{sql: {reach: mesh}}'],
    ['is in another team', postgres('db', { team: 'data' }), 'team data', '{sql: {reach: mesh}}'],
    [
      'names no provider',
      { ...postgres('db'), ...assigned('app', { providers: { 'postgres-database': 'bd' } }) },
      'no such assignment',
      'db',
    ],
  ]) {
    it(`refuses that assignment alone for a requirement that ${what}`, async () => {
      const plain = assigned('plain', { module: { containers: { web: { image: 'busybox' } } } });
      const mesh = await memoryMesh({ ...base, ...plain, ...files });
      const problem = await onlyProblem(mesh);
      expect(problem.message).to.contain(message);
      expect(problem.fix).to.contain(fix);
      expect(containersOf(mesh, 'app')).to.deep.equal([]);
      expect(containersOf(mesh, 'plain')).to.have.length(1);
      expect(mesh.value(appIdentities, 'app').bindings).to.deep.equal([]);
    });
  }

  it('names a cycle of requirements', async () => {
    const half = (name, other) => ({
      ...moduleOf(name, { provides: { [name]: {} }, requires: { [other]: {} } }),
      ...assigned(name),
    });
    const mesh = await memoryMesh({ ...twoNodes, ...half('hen', 'egg'), ...half('egg', 'hen') });
    expect(mesh.ready(releases, 'hen.ace').message).to.contain('hen -> egg -> hen');
    expect(await mesh.problems()).to.have.length(2);
  });

  it('keeps the old credentials working until the consumer has moved to the new', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    const [before, provider] = [envOf(mesh, 'app'), containersOf(mesh, 'db')];
    mesh.answer = hold((shape) => shape.env?.USER === 'u2_app');
    await mesh.request('rotate', 'app.postgres-database');
    expect(steps(mesh)).to.deep.equal(['grant u1_app', 'grant u2_app']);
    mesh.answer = undefined;
    await mesh.settle();
    expect(steps(mesh)).to.deep.equal(['grant u1_app', 'grant u2_app', 'revoke u1_app']);
    expect(envOf(mesh, 'app')).to.include({ USER: 'u2_app', NAME: before.NAME });
    expect(envOf(mesh, 'app').PASSWORD).not.to.equal(before.PASSWORD);
    expect(containersOf(mesh, 'db')).to.deep.equal(provider);
    expect(mesh.state.keys(grants)).to.deep.equal(['db.ace.u2_app']);
  });

  it('keeps the old credentials for a consumer that went back to them, until no container has them', async () => {
    const stateless = moduleOf('app', { requires: database, containers: { web: { image: 'busybox' } } });
    const mesh = await memoryMesh({ ...base, ...stateless, ...postgres('db') });
    mesh.answer = (_node, shape) =>
      shape.env?.USER === 'u2_app' ? { state: 'failed', facts: { failures: 9 } } : undefined;
    await mesh.request('rotate', 'app.postgres-database');
    expect(envOf(mesh, 'app').USER).to.equal('u1_app');
    expect(steps(mesh)).to.deep.equal(['grant u1_app', 'grant u2_app']);
    await mesh.request('rotate', 'app.postgres-database');
    expect(envOf(mesh, 'app').USER).to.equal('u3_app');
    expect(mesh.state.keys(grants)).to.deep.equal(['db.ace.u3_app']);
    const revoking = mesh.history.filter(({ shapes }) => shapes.some(runs('/revoke')));
    expect(revoking.flatMap(({ shapes }) => shapes.flatMap(({ env }) => env?.USER ?? []))).not.to.contain('u1_app');
  });

  it('removes the consumer, then its access, then the provider', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    mesh.answer = hold(runs('/revoke'));
    await mesh.save({ 'app.yaml': null, 'db.yaml': null });
    await mesh.confirm();
    expect(containersOf(mesh, 'app')).to.deep.equal([]);
    expect(containersOf(mesh, 'db')).to.have.length(1);
    expect(
      mesh.history.find(({ shapes }) => shapes.some(runs('/revoke'))).shapes.some(({ role }) => role === 'app/web'),
    ).to.equal(false);
    mesh.answer = undefined;
    await mesh.settle();
    expect([mesh.state.keys(releases), mesh.state.keys(grants), containersOf(mesh, 'db')]).to.deep.equal([[], [], []]);
  });

  it('lets a provider go that cannot revoke, and revokes when it is back', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    mesh.answer = (_node, shape) => (runs('/revoke')(shape) ? { state: 'failed' } : undefined);
    await mesh.save({ 'app.yaml': null, 'db.yaml': null });
    await mesh.confirm();
    expect(mesh.state.keys(releases)).to.deep.equal([]);
    mesh.answer = undefined;
    await mesh.save(postgres('db'));
    expect(steps(mesh)).to.deep.equal(['grant u1_app', 'revoke u1_app', 'revoke u1_app']);
    expect(mesh.state.keys(grants)).to.deep.equal([]);
  });

  it("lets a dead provider's node be given up, and purges what is left of its consumer", async () => {
    const mesh = await memoryMesh({ ...base, ...overlay, ...postgres('db', wide) });
    await mesh.link('hub', {}, { connected: false });
    mesh.answer = (node) => (node === 'hub' ? 'pending' : undefined);
    await mesh.save({ 'app.yaml': null });
    expect(mesh.ready(releases, 'app.ace').waitsFor).to.deep.equal({ type: 'grant', key: 'db.hub.u1_app' });
    await mesh.request('leave', 'hub', { force: true });
    await mesh.save({ 'hub.yaml': null, 'db.yaml': null });
    await mesh.confirm();
    expect(mesh.state.keys(releases).filter((key) => /^(app|db)\./.test(key))).to.deep.equal([]);
    expect(mesh.state.keys(grants)).to.deep.equal([]);
    await mesh.request('purge', 'app');
    expect(mesh.value(appIdentities, 'app').purge.kept).to.deep.equal([
      'db_app stays on hub, which has left the mesh.',
    ]);
  });

  it('stays bound to a provider that has gone, and is granted again when it is back', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    const before = containersOf(mesh, 'app');
    await mesh.save({ 'db.yaml': null, ...postgres('other') });
    await mesh.confirm();
    expect(containersOf(mesh, 'db')).to.deep.equal([]);
    expect(mesh.ready(releases, 'app.ace').reason).to.equal('ProviderGone');
    await mesh.save(postgres('db'));
    expect(steps(mesh)).to.deep.equal(['grant u1_app', 'revoke u1_app', 'grant u1_app']);
    expect(containersOf(mesh, 'app')).to.deep.equal(before);
  });

  it('follows a rename of either side that keeps the id, with the same data and credentials', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    const before = mesh.shapes('ace', 'container');
    await mesh.save({ 'db.yaml': null, ...postgres('store', { id: 'db' }) });
    await mesh.confirm();
    await mesh.save({ 'app.yaml': null, ...assigned('shop', { module: 'app', id: 'app' }) });
    expect(mesh.state.keys(releases).sort()).to.deep.equal(['shop.ace', 'store.ace']);
    expect(mesh.ready(releases, 'shop.ace').status).to.equal('True');
    expect(mesh.shapes('ace', 'container')).to.deep.equal(before);
    expect(mesh.record(grants, 'db.ace.u1_app').state).to.equal('granted');
  });
});

describe('purge', () => {
  const purges = (mesh) => everDeclared(mesh, ({ id }) => /^action:.*\/purge/.test(id)).map(({ shape }) => shape.id);

  it('alone deletes data, provisioned data and secrets, and deletes them together', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    const before = envOf(mesh, 'app');
    expect(mesh.shape('ace', 'directory:/var/lib/mesh/data/app/files')).to.include({ keep: true });
    await mesh.save({ 'app.yaml': null });
    expect(purges(mesh)).to.deep.equal([]);
    mesh.answer = hold(runs('/purge'));
    await mesh.request('purge', 'app');
    expect(purges(mesh)).to.have.members(['action:app/purge', 'action:db/purge/u1_app']);
    await mesh.save(assigned('app'));
    expect(containersOf(mesh, 'app')).to.deep.equal([]);
    mesh.answer = undefined;
    await mesh.settle();
    expect(envOf(mesh, 'app').PASSWORD).not.to.equal(before.PASSWORD);
    expect(mesh.shapes('ace').filter(({ id }) => /^action:.*\/purge/.test(id))).to.deep.equal([]);
  });

  it('is refused while assigned, and does not happen later by itself', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    await mesh.request('purge', 'app');
    expect(mesh.value(appIdentities, 'app').purge.refusal.reason).to.equal('Assigned');
    await mesh.save({ 'app.yaml': null });
    await mesh.restart();
    expect(purges(mesh)).to.deep.equal([]);
  });

  it('deletes nothing while a provider that holds data of it is away', async () => {
    const mesh = await memoryMesh({ ...base, ...postgres('db') });
    await mesh.save({ 'app.yaml': null, 'db.yaml': null });
    await mesh.confirm();
    await mesh.request('purge', 'app');
    expect(mesh.value(appIdentities, 'app').purge.refusal.fix).to.contain('mesh purge db');
    expect(purges(mesh)).to.deep.equal([]);
    await mesh.request('purge', 'db');
    await mesh.pass(1);
    await mesh.request('purge', 'app');
    expect(purges(mesh)).to.deep.equal(['action:db/purge', 'action:app/purge']);
  });

  it('never makes, changes or deletes a hostPath', async () => {
    const at = (name, hostPath) => assigned(name, { module: 'app', data: { files: { hostPath } } });
    const mesh = await memoryMesh({ ...base, ...postgres('db'), ...at('heir', '/var/lib/mesh/data/app/old') });
    expect(mesh.shape('ace', 'directory:/var/lib/mesh/data/app/old')).to.include({ existing: true, keep: true });
    await mesh.save({ 'app.yaml': null });
    await mesh.request('purge', 'app');
    expect(mesh.value(appIdentities, 'app').purge.refusal.reason).to.equal('InUse');
    await mesh.save(at('self', '/var/lib/mesh/data/self/mine'));
    expect((await onlyProblem(mesh)).message).to.contain('purge of self deletes');
  });
});
