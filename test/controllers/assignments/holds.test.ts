import { expect } from 'chai';
import { instances } from '../../../resources/records/instance.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const base = {
  'ace.yaml': resource('Node', 'ace'),
  'bee.yaml': resource('Node', 'bee'),
  'web/module.yaml': resource('Module', 'web', { containers: { app: { image: 'busybox' } } }),
  'notes/module.yaml': resource('Module', 'notes', { containers: { app: { image: 'busybox', data: { pages: { path: '/data' } } } } }),
};
const assign = (name, spec) => ({ [`${name}.yaml`]: resource('Assignment', name, { node: 'ace', ...spec }) });
const webs = (count) => Object.assign({}, ...Array.from({ length: count }, (_, index) => assign(`w${index}`, { module: 'web' })));
const without = (...names) => Object.fromEntries(names.map((name) => [`${name}.yaml`, null]));
const running = (mesh, node = 'ace') => mesh.shapes(node, 'container').length;

describe('holds on removals', () => {
  it('holds removing more than two and more than half, until it is confirmed', async () => {
    const mesh = await memoryMesh({ ...base, ...webs(5) });
    await mesh.save(without('w0', 'w1', 'w2'));
    await mesh.restart();
    await mesh.pass(3_600_000);
    expect(running(mesh)).to.equal(5);
    expect(mesh.holds().map(({ message }) => message)).to.have.length(3).and.to.include('removing w0 from ace makes 3 of your 5 instances within ten minutes');
    await mesh.confirm();
    expect(running(mesh)).to.equal(2);
    await mesh.save(without('w3'));
    expect(running(mesh)).to.equal(1);
  });

  it('lets go of a hold when the files are put back', async () => {
    const mesh = await memoryMesh({ ...base, ...webs(3) });
    const before = mesh.declaration('ace');
    await mesh.save(without('w0', 'w1', 'w2'));
    await mesh.save(webs(3));
    expect(mesh.holds()).to.deep.equal([]);
    expect(mesh.declaration('ace')).to.deep.equal(before);
  });

  it('lets two go, or half', async () => {
    const few = await memoryMesh({ ...base, ...webs(2) });
    await few.save(without('w0', 'w1'));
    expect(running(few)).to.equal(0);
    const many = await memoryMesh({ ...base, ...webs(6) });
    await many.save(without('w0', 'w1', 'w2'));
    expect(running(many)).to.equal(3);
  });

  it('counts removals made one by one, for ten minutes', async () => {
    for (const [pause, left] of [[0, 2], [11 * 60_000, 1]]) {
      const mesh = await memoryMesh({ ...base, ...webs(4) });
      await mesh.save(without('w0'));
      await mesh.save(without('w1'));
      await mesh.pass(pause);
      await mesh.save(without('w2'));
      expect(running(mesh)).to.equal(left);
    }
  });

  it('does not let one confirmation fit a later removal', async () => {
    const mesh = await memoryMesh({ ...base, ...webs(3) });
    await mesh.save(without('w0', 'w1', 'w2'));
    await mesh.confirm();
    await mesh.save(webs(3));
    await mesh.save(without('w0', 'w1', 'w2'));
    expect(running(mesh)).to.equal(3);
  });

  it("holds removing the holder of one of the mesh's seats, unless another takes over", async () => {
    const hub = { module: 'hub', holds: ['mesh-hub'] };
    const mesh = await memoryMesh({ ...base, ...assign('hub', hub) });
    await mesh.save(without('hub'));
    expect(mesh.holds()[0].message).to.include('nobody to hold mesh-hub');
    await mesh.save(assign('next', { ...hub, node: 'bee' }));
    expect(mesh.state.keys(instances)).to.deep.equal(['next.bee']);
  });

  it('holds removing a provider that is bound', async () => {
    const app = { containers: { app: { image: 'busybox' } }, requires: { 'postgres-database': { env: { DB: 'host' } } } };
    const mesh = await memoryMesh({ ...base, ...assign('db', { module: 'postgres' }), ...assign('app', { module: app }) });
    await mesh.save(without('db'));
    expect(mesh.holds()[0].message).to.include('would cut off app');
    expect(running(mesh)).to.equal(2);
    await mesh.save(without('app'));
    expect(running(mesh)).to.equal(0);
  });

  const partings = [
    ['a rename', { ...without('wiki'), ...assign('docs', { module: 'notes' }) }, '`id: wiki` would keep it'],
    ['a move', assign('wiki', { module: 'notes', node: 'bee' }), 'would move from ace to bee'],
    ['a new id', assign('wiki', { module: 'notes', id: 'other' }), 'for /var/lib/mesh/data/other/pages'],
    ['a new hostPath', assign('wiki', { module: 'notes', data: { pages: { hostPath: '/mnt/pages' } } }), 'for /mnt/pages'],
  ];
  for (const [what, edit, says] of partings) {
    it(`holds ${what} away from the data`, async () => {
      const mesh = await memoryMesh({ ...base, ...assign('wiki', { module: 'notes' }) });
      const sources = () => ['ace', 'bee'].flatMap((node) => mesh.shapes(node, 'container').map(({ mounts }) => `${node} ${mounts[0].source}`));
      await mesh.save(edit);
      expect(mesh.holds()[0].message).to.include(says);
      expect(sources()).to.deep.equal(['ace /var/lib/mesh/data/wiki/pages']);
      await mesh.confirm();
      expect(sources()).to.have.length(1).and.not.to.include('ace /var/lib/mesh/data/wiki/pages');
    });
  }

  it('renames without a hold when the id is kept', async () => {
    const mesh = await memoryMesh({ ...base, ...assign('wiki', { module: 'notes' }) });
    await mesh.save({ ...without('wiki'), ...assign('docs', { module: 'notes', id: 'wiki' }) });
    expect(mesh.state.keys(instances)).to.deep.equal(['docs.ace']);
    expect(mesh.shapes('ace', 'container').map(({ mounts }) => mounts[0].source)).to.deep.equal(['/var/lib/mesh/data/wiki/pages']);
  });
});
