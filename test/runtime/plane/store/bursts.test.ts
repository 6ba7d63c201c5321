import { execFileSync } from 'node:child_process';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { isLeftover } from '../../../../resources/parse/paths.ts';
import { resources, storeStatus } from '../../../../resources/records/resource.ts';
import { silentLog } from '../../../../runtime/platform/log/entry.ts';
import { Burst } from '../../../../runtime/plane/store/burst.ts';
import { Follower } from '../../../../runtime/plane/store/follower.ts';
import { loadStore } from '../../../../runtime/plane/store/load.ts';
import { eventually } from '../../../support/eventually.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { followedMesh } from '../../../support/followed-mesh.ts';
import { memoryMesh, resource } from '../../../support/memory-mesh.ts';

const site = { containers: { app: { image: 'site:1' } } };
const wiki = { containers: { app: { image: 'wiki:1', data: { pages: { path: '/data' } } } } };
const ace = { 'ace.yaml': resource('Node', 'ace', {}, { role: 'web' }) };
const assigned = (name, spec) => ({ [`${name}.yaml`]: resource('Assignment', name, spec) });
const containers = (mesh) => mesh.shapes('ace', 'container').map(({ role }) => role.split('/')[0]);
const module = (files) => ({ 'm/module.yaml': resource('Module', 'm', { env: { V: '0' } }), ...files });

describe('a burst of changes', () => {
  let mesh;
  afterEach(() => mesh?.stop());

  for (const [order, steps] of Object.entries({
    'the old file goes first': [{ 'wiki.yaml': null }, assigned('docs', { node: 'ace', module: wiki })],
    'the new file comes first': [assigned('docs', { node: 'ace', module: wiki }), { 'wiki.yaml': null }],
  })) {
    it(`holds a rename in which ${order}, with another deletion after it`, async () => {
      const others = { ...assigned('site', { node: 'ace', module: site }), ...ace };
      mesh = await followedMesh({ ...others, ...assigned('wiki', { node: 'ace', module: wiki }) });
      for (const step of [...steps, { 'site.yaml': null }]) await mesh.write(step, 400);
      await mesh.idle(2000);
      expect(mesh.holds().map(({ message }) => message)).to.match(/docs looks like wiki renamed/);
      expect(containers(mesh)).to.eql(['wiki']);
    });
  }

  it('removes nothing when a selector is mistyped in one file after another', async () => {
    const names = Array.from({ length: 16 }, (_, index) => `s${index}`);
    const selecting = (name, role) => assigned(name, { nodes: { matchLabels: { role } }, module: site });
    mesh = await followedMesh(Object.assign({}, ace, ...names.map((name) => selecting(name, 'web'))));
    for (const name of names) await mesh.write(selecting(name, 'wbe'), 70);
    await mesh.idle(2000);
    expect(containers(mesh)).to.have.members(names);
    expect(mesh.holds()).to.not.eql([]);
  });

  it('admits a single save that removes nothing at once', async () => {
    mesh = await followedMesh({ ...ace, ...module({}), ...assigned('a', { node: 'ace', module: 'm' }) });
    await mesh.write(assigned('a', { node: 'ace', module: 'm', env: { V: '1' } }), 10);
    expect(mesh.value(resources.Assignment, 'a').generation).to.equal(2);
    await mesh.write(assigned('b', { node: 'ace', module: 'm' }), 10);
    expect(mesh.value(resources.Assignment, 'b').generation).to.equal(1);
  });

  it('waits for a file that rsync is still writing, whatever its temporary name', async () => {
    mesh = await followedMesh({ ...ace, ...module({ 'm/files/etc/a.conf': 'old' }) });
    for (const ending of ['XotFPd', 'qwerty']) {
      const [temporary, final] = [`.a.conf.${ending}`, 'a.conf'].map((it) => join(mesh.store, 'm/files/etc', it));
      const before = mesh.value(resources.Module, 'm').generation;
      writeFileSync(temporary, 'ha', { mode: 0o600 });
      await mesh.write({ [`${ending}.yaml`]: resource('Node', ending.toLowerCase()) }, 3000, [
        `m/files/etc/.a.conf.${ending}`,
      ]);
      expect(mesh.value(resources.Node, ending.toLowerCase())).to.equal(undefined);
      writeFileSync(temporary, `half of ${ending}`);
      renameSync(temporary, final);
      await mesh.write({}, 2000, ['m/files/etc/a.conf']);
      const { generation, content } = mesh.value(resources.Module, 'm');
      expect([generation, Object.keys(content.base.files)]).to.eql([before + 1, ['files/etc/a.conf']]);
      expect(mesh.value(resources.Node, ending.toLowerCase())).to.be.an('object');
    }
  });

  it('says that it waits while files keep changing, and is not kept open by one restless file', async () => {
    mesh = await followedMesh({ ...ace, ...module({}), 'bee.yaml': resource('Node', 'bee') });
    await mesh.write({ 'bee.yaml': null }, 500);
    const paused = [];
    for (let count = 0; count < 24; count++) {
      await mesh.write({ 'm/files/etc/log': `${count}` }, 500);
      paused.push(mesh.value(storeStatus, 'store').paused?.message);
    }
    expect(paused.join()).to.include('keep changing');
    expect([paused.at(-1), typeof mesh.value(resources.Node, 'bee').deleted]).to.eql([undefined, 'number']);
  });

  it('gives several files a moment, and one none', () => {
    const burst = new Burst(scratch(), 1000);
    burst.changed(['a.yaml'], 100);
    expect(burst.endsAt(false, 100)).to.equal(100);
    burst.changed(['b.yaml'], 110);
    expect([burst.endsAt(false, 110), burst.endsAt(true, 110)]).to.eql([160, 1110]);
  });
});

describe('a checkout by git', () => {
  it('is one revision, though it changes an assignment and takes a file from its module', async () => {
    const files = (V) => assigned('a', { node: 'ace', module: 'm', env: { V } });
    const mesh = await memoryMesh({ ...ace, ...module({ 'm/files/etc/a': 'a', 'm/files/etc/b': 'b' }), ...files('1') });
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.org', ...args], {
        cwd: mesh.store,
        env: { PATH: process.env.PATH, HOME: mesh.store },
        stdio: 'pipe',
      });
    const commit = (changes) => (writeFiles(mesh.store, changes), git('add', '-A'), git('commit', '-m', 'edit'));
    git('init', '-b', 'main');
    commit({});
    git('checkout', '-b', 'other');
    commit({ ...files('2'), 'm/files/etc/b': null });
    git('checkout', 'main');
    const follower = new Follower(mesh.store, mesh.state, silentLog, { grace: 100, identity: mesh.identity });
    try {
      await follower.sync();
      const batches = [];
      mesh.state.watch([resources.Assignment, resources.Module], ({ changes, whole }) => {
        if (!whole && changes.length > 0) batches.push(changes.map(({ key }) => key).sort());
      });
      git('checkout', 'other');
      await eventually(() => expect(batches.flat()).to.include('m'), { interval: 10 });
      expect(batches).to.eql([['a', 'm']]);
    } finally {
      await follower.stop();
    }
  });
});

describe('what a store leaves out', () => {
  it("is rsync's and sed's temporary files, and not a dot-file that a person named", () => {
    expect(['.a.conf.XotFPd', '.env.9fk2Ab', 'sedQ3xZp1'].filter((name) => !isLeftover(name))).to.eql([]);
    expect(['.env.sample', '.env.Backup', '.conf.202401', '.env.local1', 'sedatives'].filter(isLeftover)).to.eql([]);
  });

  it('is all of a file with too many documents', () => {
    const text = Array.from({ length: 20_001 }, (_, at) => `---\n${at < 2 ? resource('Node', `n${at}`) : ''}`).join('');
    const { resources: found, problems } = loadStore(scratch({ 'all.yaml': text }));
    expect(found.filter(({ kind }) => kind === 'Node')).to.eql([]);
    expect(problems.map(({ message }) => message)).to.eql(['this file has more than 20000 documents, the limit']);
  });
});
