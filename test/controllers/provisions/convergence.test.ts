import { expect } from 'chai';
import fc from 'fast-check';
import { backends } from '../../../resources/records/backend.ts';
import { grants, images, installs } from '../../../resources/records/install.ts';
import { releases } from '../../../resources/records/release.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { assigned, database, envOf, moduleOf, script, twoNodes } from '../../support/modules.ts';

const spec = {
  requires: database,
  migrations: { container: 'web' },
  containers: { web: { build: 'web', data: { files: { path: '/data' } } } },
};
const app = (more = {}) => assigned('app', { providers: { 'postgres-database': 'db' }, ...more });
const postgres = (name, more = {}) => assigned(name, { module: 'postgres', ...more });
const folder = (files) => moduleOf('app', spec, files);
const everything = { ...app(), ...postgres('db'), ...postgres('spare') };

const moves = {
  assignApp: (mesh) => mesh.save(app()),
  deleteApp: (mesh) => mesh.save({ 'app.yaml': null }),
  suspendApp: (mesh) => mesh.save(app({ suspend: true })),
  switchProvider: (mesh) => mesh.save(app({ providers: { 'postgres-database': 'spare' } })),
  assignProvider: (mesh) => mesh.save(postgres('db')),
  deleteProvider: (mesh) => mesh.save({ 'db.yaml': null }),
  suspendProvider: (mesh) => mesh.save(postgres('db', { suspend: true })),
  migrateLocally: (mesh, step) => mesh.save(folder({ [`migrations/${step + 2}-x`]: script() })),
  migrateProvision: (mesh, step) => mesh.save(folder({ [`migrations/postgres-database/${step + 2}-x`]: script() })),
  rebuild: (mesh, step) => mesh.save(folder({ 'images/web/Dockerfile': `FROM busybox:${step}` })),
  rotate: (mesh) => mesh.request('rotate', 'app.postgres-database'),
  rotateProvider: (mesh) => mesh.request('rotate', 'db.POSTGRES_PASSWORD'),
  purge: (mesh) => mesh.request('purge', 'app'),
  purgeProvider: (mesh) => mesh.request('purge', 'db'),
  confirm: (mesh) => mesh.confirm(),
  restart: (mesh) => mesh.restart(),
};

const stuck = [
  'nothing',
  'nothing',
  'access/',
  'migrations/',
  'build/',
  'purge',
  'container:mesh_app',
  'container:mesh_db',
];
const step = fc.tuple(fc.constantFrom(...Object.keys(moves)), fc.constantFrom(...stuck));

describe('a consumer and its providers', () => {
  it('come to rest, and can be removed without a trace, after any edits against a slow host', async function () {
    this.timeout(600_000);
    const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 14 }), async (steps) => {
      const mesh = await memoryMesh({
        ...twoNodes,
        ...folder({ 'images/web/Dockerfile': 'FROM busybox', 'migrations/1-x': script() }),
        ...everything,
      });
      for (const [at, [move, slow]] of steps.entries()) {
        const known = new Set(mesh.shapes('ace').map(({ digest }) => digest));
        mesh.answer = (_node, { id, digest }) => (id.includes(slow) && !known.has(digest) ? 'pending' : undefined);
        mesh.dryRun.now += 1000;
        await moves[move](mesh, at);
      }
      mesh.answer = undefined;
      await mesh.save(everything);
      await mesh.confirm();
      for (const type of [releases, installs, backends])
        expect(mesh.ready(type, 'app.ace'), type.name).to.include({ status: 'True' });
      const granted = mesh.state.list(grants).map(({ key, state }) => `${key} ${state}`);
      expect(granted).to.deep.equal([`db.ace.${envOf(mesh, 'app').USER} granted`]);

      await mesh.save({ 'app.yaml': null, 'db.yaml': null, 'spare.yaml': null });
      await mesh.confirm();
      expect([releases, installs, grants, images].flatMap((type) => mesh.state.keys(type))).to.deep.equal([]);
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.MESH_SEEDS ?? 3) });
  });
});
