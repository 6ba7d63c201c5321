import { expect } from 'chai';
import { releases } from '../../../resources/records/release.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { assigned, containersOf, moduleOf, script, twoNodes } from '../../support/modules.ts';

const web = { containers: { web: { image: 'busybox' } } };
const packages = (mesh) => mesh.shapes('ace', 'package').map(({ name }) => name);

describe('modules', () => {
  it("bring all that the mesh installs, the mesh's own filter included, and a store's replaces a built-in one", async () => {
    const mesh = await memoryMesh(twoNodes);
    expect([...packages(mesh), ...mesh.shapes('ace', 'service')]).to.deep.equal([]);
    await mesh.save(assigned('nftables', { holds: ['mesh-filter'] }));
    expect(packages(mesh)).to.include('nftables');
    await mesh.save(moduleOf('nftables', { claims: ['mesh-filter'], packages: ['my-nftables'] }));
    expect(packages(mesh)).to.deep.equal(['my-nftables']);
  });

  it('have the digest of their content for a version, and the same content gives the same release', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...moduleOf('app', web, { 'jobs/a': script() }), ...assigned('app') });
    const first = mesh.value(releases, 'app.ace');
    await mesh.save(moduleOf('app', web, { 'jobs/a': script('false') }));
    expect(mesh.value(releases, 'app.ace').module.digest).not.to.equal(first.module.digest);
    await mesh.save(moduleOf('app', web, { 'jobs/a': script() }));
    expect(mesh.value(releases, 'app.ace')).to.deep.equal(first);
  });

  it('are refused one by one for a mistake, each at its position and with a way out', async () => {
    const mistakes = {
      key: [moduleOf('key', { ...web, pakages: [] }), 'modules/key/module.yaml', 'pakages'],
      folder: [moduleOf('folder', web, { 'job/gc': script() }), 'modules/folder/job/gc', 'no folder "job"'],
      hook: [
        moduleOf('hook', web, { 'hooks/daemon/after': script() }),
        'modules/hook/hooks/daemon/after',
        'has no daemon',
      ],
      version: [moduleOf('version', { ...web, version: '1.0' }), 'modules/version/module.yaml', 'version'],
      hen: [moduleOf('hen', { ...web, dependsOn: ['egg'] }), 'modules/hen/module.yaml', 'hen -> egg -> hen'],
      egg: [moduleOf('egg', { ...web, dependsOn: ['hen'] }), 'modules/egg/module.yaml', 'egg -> hen -> egg'],
      unset: [moduleOf('unset', { ...web, env: { A: { required: true } } }), 'unset.yaml', 'A'],
    };
    const bad = Object.entries(mistakes).map(([name, [files]]) => ({ ...files, ...assigned(name) }));
    const mesh = await memoryMesh(
      Object.assign({ ...twoNodes, ...moduleOf('good', web), ...assigned('good') }, ...bad),
    );
    const problems = await mesh.problems();
    for (const [name, [, file, said]] of Object.entries(mistakes)) {
      const problem = problems.find((it) => it.file === file);
      expect(problem?.message, `${name} in ${JSON.stringify(problems)}`).to.contain(said);
      expect(problem.fix).to.be.a('string');
      expect(containersOf(mesh, name)).to.deep.equal([]);
    }
    expect(containersOf(mesh, 'good')).to.have.length(1);
  });
});
