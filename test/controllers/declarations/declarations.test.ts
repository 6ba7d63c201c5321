import { expect } from 'chai';
import { merge } from '../../../controllers/declarations/merge.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { reports } from '../../../resources/records/link.ts';
import { documentOf } from '../../../resources/sdk/record.ts';
import { loadStages } from '../../../runtime/plane/reconcile/controllers.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';

const ensure = (owner, digest) => ({
  owner,
  operation: { op: 'ensure', node: 'ace', digest, shape: { id: 'file:/a' } },
});
const remove = (owner) => ({ owner, operation: { op: 'remove', node: 'ace', id: 'file:/a', token: owner } });
const web = (greeting) =>
  resource('Assignment', 'web', {
    node: 'ace',
    module: { env: { GREETING: greeting }, containers: { app: { image: 'busybox' } } },
  });
const store = { 'ace.yaml': resource('Node', 'ace'), 'web.yaml': web('hello') };

describe('declarations', () => {
  it('gathers the operations of every stage that has any', async () => {
    const stages = await loadStages();
    const gathered = stages.find(({ writes }) => writes.name === declarations.name).reads.map(({ name }) => name);
    expect(gathered).to.include.members(
      stages.filter(({ writes }) => writes.declaresShapes).map(({ writes }) => writes.name),
    );
  });

  it('merges equal claims, refuses a differing newcomer, and removes after the last owner', () => {
    const standing = { owners: { 'file:/a': ['zed'] }, declaration: { shapes: [{ id: 'file:/a', digest: 'one' }] } };
    expect(
      merge([ensure('abe', 'two'), ensure('mid', 'one'), ensure('zed', 'one'), remove('old')], standing, 1),
    ).to.deep.equal({
      shapes: [{ id: 'file:/a', digest: 'one' }],
      owners: { 'file:/a': ['mid', 'zed'] },
      conflicts: [{ id: 'file:/a', digest: 'two', owner: 'zed' }],
      removals: [],
      moot: ['old'],
    });
    expect(merge([remove('zed')], standing, 1).removals).to.deep.equal([{ id: 'file:/a', token: 'zed' }]);
  });

  it('gives equal bytes for equal input, and rewrites nothing on a restart or a resync', async () => {
    const [one, two] = [await memoryMesh(store), await memoryMesh(store)];
    expect(JSON.stringify(one.shapes('ace'))).to.equal(JSON.stringify(two.shapes('ace')));
    const everything = () => one.dryRun.runners.flatMap(({ stage }) => one.state.list(stage.writes));
    const before = everything();
    await one.restart();
    one.dryRun.runners.forEach((runner) => runner.resync());
    await one.save({ 'web.yaml': `# only a comment\n${web('hello')}` });
    expect(everything().filter((document, index) => document !== before[index])).to.deep.equal([]);
  });

  it("declares a container in the same bytes with one node or fifty, and an edit reaches only that container's node", async () => {
    const mesh = await memoryMesh(store);
    const before = JSON.stringify(mesh.shapes('ace', 'container'));
    await mesh.save(
      Object.fromEntries(Array.from({ length: 49 }, (_, n) => [`n${n}.yaml`, resource('Node', `n${n}`)])),
    );
    expect(JSON.stringify(mesh.shapes('ace', 'container')))
      .to.equal(before)
      .and.not.to.match(/\.internal|10\.99\./);
    mesh.history.length = 0;
    await mesh.save({ 'web.yaml': web('changed') });
    expect([...new Set(mesh.history.map(({ node }) => node))]).to.deep.equal(['ace']);
  });

  it('sends nothing to a host that is ahead of restored state until that is confirmed', async () => {
    const mesh = await memoryMesh(store);
    const { shapes, serial } = mesh.value(reports, 'ace');
    const ahead = {
      afterRestore: mesh.dryRun.now,
      serial: serial + 5,
      shapes: { ...shapes, 'container:later': { digest: 'x', state: 'ready' } },
    };
    await mesh.state.put('report', [{ type: reports, key: 'ace', document: documentOf(reports, 'ace', ahead) }]);
    await mesh.request('restore', 'mesh');
    expect(mesh.ready(declarations, 'ace')).to.deep.include({ reason: 'Held', detail: ['remove container:later'] });
    mesh.history.length = 0;
    await mesh.confirm();
    expect(mesh.history[0].serial).to.be.above(ahead.serial);
    expect(mesh.history[0].removals.map(({ id }) => id)).to.deep.equal(['container:later']);
    expect([mesh.holds(), mesh.declaration('ace').removals]).to.deep.equal([[], []]);
  });

  it('holds nothing after a restore that the host agrees with', async () => {
    const mesh = await memoryMesh(store);
    const heard = { ...mesh.value(reports, 'ace'), afterRestore: mesh.dryRun.now };
    await mesh.state.put('report', [{ type: reports, key: 'ace', document: documentOf(reports, 'ace', heard) }]);
    await mesh.request('restore', 'mesh');
    expect(mesh.value(declarations, 'ace').checked).to.equal(heard.afterRestore);
    await mesh.save({ 'web.yaml': web('changed') });
    expect(mesh.holds()).to.deep.equal([]);
  });
});
