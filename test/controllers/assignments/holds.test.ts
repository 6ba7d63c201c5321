import { expect } from 'chai';
import { instances } from '../../../resources/records/instance.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const base = {
  'ace.yaml': resource('Node', 'ace'),
  'bee.yaml': resource('Node', 'bee'),
  'web/module.yaml': resource('Module', 'web', { containers: { app: { image: 'busybox' } } }),
  'notes/module.yaml': resource('Module', 'notes', {
    containers: { app: { image: 'busybox', data: { pages: { path: '/data' } } } },
  }),
};
const assign = (name, spec) => ({ [`${name}.yaml`]: resource('Assignment', name, { node: 'ace', ...spec }) });
const webs = (count) =>
  Object.assign({}, ...Array.from({ length: count }, (_, index) => assign(`w${index}`, { module: 'web' })));
const without = (...names) => Object.fromEntries(names.map((name) => [`${name}.yaml`, null]));
const running = (mesh, node = 'ace') => mesh.shapes(node, 'container').length;
const consumer = {
  containers: { app: { image: 'busybox' } },
  requires: { 'postgres-database': { env: { DB: 'host' } } },
};
const filter = assign('nftables', { module: 'nftables', holds: ['mesh-filter'] });
const isFiltered = (mesh) => mesh.shapes('ace', 'service').some(({ name }) => name.includes('filter'));

describe('holds on removals', () => {
  it('holds removing more than two and more than half, until it is confirmed', async () => {
    const mesh = await memoryMesh({ ...base, ...webs(5) });
    await mesh.save(without('w0', 'w1', 'w2'));
    await mesh.restart();
    await mesh.pass(3_600_000);
    expect(running(mesh)).to.equal(5);
    expect(mesh.holds().map(({ message }) => message))
      .to.have.length(3)
      .and.to.include('removing w0 from ace makes 3 of your 5 instances within ten minutes');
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

  it('holds swapping all for as many others, and lets only the one go that is confirmed', async () => {
    const mesh = await memoryMesh({ ...base, ...webs(3) });
    await mesh.pass(60_000);
    const others = Object.assign({}, ...['x', 'y', 'z'].map((name) => assign(name, { module: 'web' })));
    await mesh.save({ ...without('w0', 'w1', 'w2'), ...others });
    expect(running(mesh)).to.equal(6);
    await mesh.request('confirm', mesh.holds()[0].id);
    expect(running(mesh)).to.equal(5);
  });

  it('holds removing what another module depends on, and lets both go together', async () => {
    const app = { dependsOn: ['web'], containers: { app: { image: 'busybox' } } };
    const mesh = await memoryMesh({ ...base, ...webs(1), ...assign('app', { module: app }) });
    await mesh.save(without('w0'));
    expect(mesh.holds()[0].message).to.include('from under app');
    await mesh.save(without('app'));
    expect(running(mesh)).to.equal(0);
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
    for (const [pause, left] of [
      [0, 2],
      [11 * 60_000, 1],
    ]) {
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
    const mesh = await memoryMesh({
      ...base,
      ...assign('db', { module: 'postgres' }),
      ...assign('app', { module: consumer }),
    });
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
    [
      'a new hostPath',
      assign('wiki', { module: 'notes', data: { pages: { hostPath: '/mnt/pages' } } }),
      'for /mnt/pages',
    ],
  ];
  for (const [what, edit, says] of partings) {
    it(`holds ${what} away from the data`, async () => {
      const mesh = await memoryMesh({ ...base, ...assign('wiki', { module: 'notes' }) });
      const sources = () =>
        ['ace', 'bee'].flatMap((node) =>
          mesh.shapes(node, 'container').map(({ mounts }) => `${node} ${mounts[0].source}`),
        );
      await mesh.save(edit);
      expect(mesh.holds()[0].message).to.include(says);
      expect(sources()).to.deep.equal(['ace /var/lib/mesh/data/wiki/pages']);
      await mesh.confirm();
      expect(sources()).to.have.length(1).and.not.to.include('ace /var/lib/mesh/data/wiki/pages');
    });
  }

  it('holds a rename, but not a move, away from what a provider keeps', async () => {
    const db = assign('db', { module: 'postgres', endpoints: { sql: { reach: 'public' } } });
    const mesh = await memoryMesh({ ...base, ...db, ...assign('app', { module: consumer }) });
    await mesh.save({ ...without('app'), ...assign('shop', { module: consumer }) });
    expect(mesh.holds()[0].message).to.include('the postgres-database of app');
    await mesh.save({ ...without('shop'), ...assign('app', { module: consumer, id: 'other' }) });
    expect(mesh.holds()[0].message).to.include('for the postgres-database of other');
    await mesh.save(assign('app', { module: consumer, node: 'bee' }));
    expect(mesh.state.keys(instances)).to.deep.equal(['app.bee', 'db.ace']);
  });

  it('keeps a provider for a consumer whose own removal is held', async () => {
    const mesh = await memoryMesh({
      ...base,
      ...assign('db', { module: 'postgres' }),
      ...assign('app', { module: consumer }),
    });
    await mesh.save({ ...without('app', 'db'), ...assign('shop', { module: consumer }) });
    expect(mesh.ready(instances, 'db.ace').message).to.include('would cut off app');
    expect(running(mesh)).to.equal(2);
  });

  const slips = [
    ['a mistyped node', { node: 'bea' }],
    ['a move with an undeclared variable', { node: 'bee', env: { NOPE: '1' } }],
    [
      'a selector with an undeclared variable',
      { node: undefined, nodes: { matchLabels: { a: 'b' } }, env: { NOPE: '1' } },
    ],
  ];
  for (const [what, slip] of slips) {
    it(`leaves an instance running through ${what}, and still holds the move once that is mended`, async () => {
      const mesh = await memoryMesh({ ...base, ...webs(1), ...assign('wiki', { module: 'notes' }) });
      const before = mesh.shapes('ace', 'container');
      await mesh.save({ ...assign('w0', { module: 'web', ...slip }), ...assign('wiki', { module: 'notes', ...slip }) });
      expect(mesh.shapes('ace', 'container')).to.deep.equal(before);
      await mesh.save({
        ...assign('w0', { module: 'web', node: 'bee' }),
        ...assign('wiki', { module: 'notes', node: 'bee' }),
      });
      expect(mesh.holds()[0].message).to.include('wiki would move from ace to bee');
      expect([running(mesh), running(mesh, 'bee')]).to.deep.equal([1, 1]);
    });
  }

  it('holds a rename that comes with a slip, before and after that is mended', async () => {
    const mesh = await memoryMesh({ ...base, ...assign('wiki', { module: 'notes' }) });
    await mesh.save({ ...without('wiki'), ...assign('yard', { module: 'notes', env: { NOPE: '1' } }) });
    expect(running(mesh)).to.equal(1);
    await mesh.save(assign('yard', { module: 'notes' }));
    expect(mesh.holds()[0].message).to.include('`id: wiki` would keep it');
    expect(mesh.record(instances, 'yard.ace').state).to.equal('held');
  });

  for (const [what, edit] of [
    ['removing', without('nftables')],
    ['unseating', assign('nftables', { module: 'nftables' })],
  ]) {
    it(`holds ${what} the filter while it keeps a published port to its reach`, async () => {
      const module = { containers: { app: { image: 'busybox' } }, endpoints: { db: { container: 'app', port: 5432 } } };
      const mesh = await memoryMesh({
        ...base,
        ...filter,
        ...assign('db', { module, endpoints: { db: { reach: 'mesh' } } }),
      });
      await mesh.save(edit);
      expect(mesh.holds()[0].message).to.include('open port 5432 of db to everyone');
      expect(isFiltered(mesh)).to.equal(true);
      await mesh.save(assign('db', { module }));
      expect(mesh.holds()).to.deep.equal([]);
      expect(isFiltered(mesh)).to.equal(false);
    });
  }

  it('keeps the built-in modules that went with a held mass removal', async () => {
    const mesh = await memoryMesh({ ...base, ...filter, ...webs(3) });
    await mesh.save(without('w0', 'w1', 'w2', 'nftables'));
    expect(isFiltered(mesh)).to.equal(true);
    await mesh.confirm();
    expect(mesh.state.keys(instances)).to.deep.equal([]);
  });

  it('renames without a hold when the id is kept', async () => {
    const mesh = await memoryMesh({ ...base, ...assign('wiki', { module: 'notes' }) });
    await mesh.save({ ...without('wiki'), ...assign('docs', { module: 'notes', id: 'wiki' }) });
    expect(mesh.state.keys(instances)).to.deep.equal(['docs.ace']);
    expect(mesh.shapes('ace', 'container').map(({ mounts }) => mounts[0].source)).to.deep.equal([
      '/var/lib/mesh/data/wiki/pages',
    ]);
  });
});
