import { expect } from 'chai';
import { installs, migrationLogs } from '../../../resources/records/install.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import {
  assigned,
  containersOf,
  database,
  everDeclared,
  moduleOf,
  onlyProblem,
  runs,
  script,
  twoNodes,
} from '../../support/modules.ts';

const stateful = {
  migrations: { container: 'web' },
  containers: { web: { image: 'busybox', data: { files: { path: '/data' } } } },
};
const app = (migrations, spec = stateful) =>
  moduleOf(
    'app',
    spec,
    Object.fromEntries(Object.entries(migrations).map(([name, body]) => [`migrations/${name}`, body && script(body)])),
  );
const isMigration = ({ id }) => /^action:\w+\/migrations\//.test(id);
const ran = (mesh) => everDeclared(mesh, isMigration).map(({ node, shape }) => `${node} ${shape.id.split('/').pop()}`);
const failing = (name) => (_node, shape) => (runs(name)(shape) ? { state: 'failed', message: 'exit 1' } : undefined);

describe('migrations', () => {
  it('run one at a time in the order of their numbers, until each has succeeded, before any container', async () => {
    const mesh = await memoryMesh(
      { ...twoNodes, ...app({ '10-c': 'c', '2-b': 'b', '1-a': 'a' }), ...assigned('app') },
      { answer: failing('2-b') },
    );
    expect(ran(mesh)).to.deep.equal(['ace 1-a', 'ace 2-b']);
    expect(mesh.ready(installs, 'app.ace').message).to.contain('exit 1');
    expect(containersOf(mesh, 'app')).to.deep.equal([]);
    mesh.answer = undefined;
    await mesh.save(app({ '2-b': 'mended' }));
    expect(mesh.value(installs, 'app.ace').migrations).to.deep.equal([
      'migrations/1-a',
      'migrations/2-b',
      'migrations/10-c',
    ]);
    expect(containersOf(mesh, 'app')).to.have.length(1);
    expect(Math.max(...mesh.history.map(({ shapes }) => shapes.filter(isMigration).length))).to.equal(1);
  });

  it('do not run again for an assignment that is put back, but do after a purge', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app({ '1-a': 'a' }), ...assigned('app') });
    await mesh.save({ 'app.yaml': null });
    mesh.history.length = 0;
    await mesh.restart();
    await mesh.save(assigned('app'));
    expect(ran(mesh)).to.deep.equal([]);
    await mesh.save({ 'app.yaml': null });
    await mesh.request('purge', 'app');
    await mesh.save(assigned('app'));
    expect(ran(mesh)).to.deep.equal(['ace 1-a']);
  });

  it('have the data to themselves', async () => {
    const files = { ...app({ '1-a': 'a' }), 'modules/app/daemon/run': script() };
    const mesh = await memoryMesh({ ...twoNodes, ...files, ...assigned('app') });
    const before = mesh.value(installs, 'app.ace').migrated;
    await mesh.save(app({ '2-b': 'b', '3-c': 'c' }));
    const [from, to] = [
      mesh.history.findIndex(({ shapes }) => shapes.some(runs('2-b'))),
      mesh.history.findLastIndex(({ shapes }) => shapes.some(runs('3-c'))),
    ];
    const meanwhile = mesh.history.slice(from - 1, to + 1).flatMap(({ shapes }) => shapes);
    expect(meanwhile.filter(({ type }) => type === 'container' || type === 'service')).to.deep.equal([]);
    expect(meanwhile.find(runs('2-b')).in.temporary.mounts.map(({ target }) => target)).to.deep.equal([
      '/data',
      '/.mesh/module',
    ]);
    expect([containersOf(mesh, 'app').length, mesh.shapes('ace', 'service').length]).to.deep.equal([1, 1]);
    expect(mesh.value(installs, 'app.ace').migrated).not.to.equal(before);
  });

  it('give way to the old release when the one that fails is taken out', async () => {
    const mesh = await memoryMesh(
      { ...twoNodes, ...app({ '1-a': 'a' }), ...assigned('app') },
      { answer: failing('2-b') },
    );
    const before = containersOf(mesh, 'app');
    await mesh.save(app({ '2-b': 'b' }));
    await mesh.save(app({ '2-b': null }));
    expect(containersOf(mesh, 'app')).to.deep.equal(before);
    expect(mesh.shapes('ace').filter(isMigration)).to.deep.equal([]);
  });

  it('keep the old release off data that is half migrated', async () => {
    const mesh = await memoryMesh(
      { ...twoNodes, ...app({ '1-a': 'a' }), ...assigned('app') },
      { answer: failing('3-c') },
    );
    await mesh.save(app({ '2-b': 'b', '3-c': 'c' }));
    await mesh.save(app({ '2-b': null, '3-c': null }));
    expect(mesh.holds()[0].message).to.contain('without migrations/2-b');
    expect(containersOf(mesh, 'app')).to.deep.equal([]);
  });

  it('stay done when a release is reverted, which runs its old image once that is confirmed', async () => {
    const release = (image, migrations) =>
      app(migrations, { ...stateful, containers: { web: { ...stateful.containers.web, image } } });
    const mesh = await memoryMesh({ ...twoNodes, ...release('app:1', { '1-a': 'a' }), ...assigned('app') });
    const images = () => containersOf(mesh, 'app').map(({ image }) => image);
    for (let round = 0; round < 2; round++) {
      await mesh.save(release('app:2', { '2-b': 'b' }));
      mesh.history.length = 0;
      await mesh.save(release('app:1', { '2-b': null }));
      expect([images(), mesh.holds().length]).to.deep.equal([['app:2'], 1]);
      expect(mesh.ready(installs, 'app.ace').fix).to.contain('mesh confirm').and.not.to.contain('purge');
      await mesh.confirm();
      expect(images()).to.deep.equal(['app:1']);
    }
    await mesh.save({ ...release('app:3', { '3-c': 'c' }), ...assigned('second', { module: 'app', node: 'hub' }) });
    expect([images(), mesh.holds()]).to.deep.equal([['app:3'], []]);
    expect(ran(mesh)).to.have.members(['ace 3-c', 'hub 1-a', 'hub 3-c']);
  });

  it('are remembered when the module changes while one runs', async () => {
    const answer = (_node, shape) => (isMigration(shape) ? { state: 'applying' } : undefined);
    const mesh = await memoryMesh({ ...twoNodes, ...app({ '1-a': 'a' }), ...assigned('app') }, { answer });
    await mesh.save(app({ '1-a': 'edited' }));
    mesh.answer = undefined;
    await mesh.settle();
    expect(ran(mesh)).to.deep.equal(['ace 1-a']);
    expect((await onlyProblem(mesh)).message).to.contain('edited');
  });

  for (const [what, change, file, said] of [
    ['edited', { '2-b': 'other' }, 'migrations/2-b', 'has been edited'],
    ['removed', { '2-b': null }, 'module.yaml', 'has been removed'],
    ['overtaken', { '1-early': 'x' }, 'migrations/1-early', 'numbered before migrations/2-b'],
  ]) {
    it(`cannot be ${what} once run anywhere`, async () => {
      const mesh = await memoryMesh({ ...twoNodes, ...app({ '2-b': 'b', '3-c': 'c' }), ...assigned('app') });
      const before = mesh.shapes('ace');
      await mesh.save(app(change));
      const problem = await onlyProblem(mesh);
      expect(problem.file).to.equal(`modules/app/${file}`);
      expect(problem.message).to.match(what === 'overtaken' ? /numbered before migrations\/\d/ : new RegExp(said));
      expect(mesh.shapes('ace')).to.deep.equal(before);
      await mesh.save(assigned('second', { module: 'app', node: 'hub' }));
      expect(mesh.ready(installs, 'second.hub').reason).to.equal('MigrationFrozen');
    });
  }

  it("run on one consumer's node against a provision, and on each node against local state", async () => {
    const spec = { ...stateful, requires: database };
    const overlay = {
      ...assigned('wireguard', { nodes: 'all', holds: ['mesh-overlay'] }),
      ...assigned('nftables', { nodes: 'all', holds: ['mesh-filter'] }),
    };
    const postgres = assigned('postgres', { endpoints: { sql: { reach: 'mesh' } } });
    const files = {
      ...twoNodes,
      ...overlay,
      ...postgres,
      ...app({ 'postgres-database/1-schema': 's', '1-local': 'l' }, spec),
      ...assigned('app', { nodes: 'all' }),
    };
    const mesh = await memoryMesh(files);
    expect(ran(mesh)).to.have.members(['ace 1-schema', 'ace 1-local', 'hub 1-local']);
    mesh.history.length = 0;
    await mesh.save(app({ 'postgres-database/2-more': 'm' }, spec));
    const [{ shape }, ...others] = everDeclared(mesh, isMigration);
    expect(others).to.deep.equal([]);
    expect(shape.in.temporary.mounts.some(({ data }) => data)).to.equal(false);
    expect(mesh.history.every(({ shapes }) => shapes.some(({ role }) => role === 'app/web'))).to.equal(true);
    expect(mesh.value(migrationLogs, 'app').ran).to.have.length(4);
  });
});
