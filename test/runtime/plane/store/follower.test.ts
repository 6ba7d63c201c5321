import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import sinon from 'sinon';
import { resources, storeStatus } from '../../../../resources/records/resource.ts';
import { callControl } from '../../../../runtime/protocol/rpc/control.ts';
import { createIdentity } from '../../../../runtime/plane/keys/identity.ts';
import { silentLog } from '../../../../runtime/platform/log/entry.ts';
import { memoryState } from '../../../../runtime/plane/state/memory.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { Follower } from '../../../../runtime/plane/store/follower.ts';
import { runStore } from '../../../../runtime/plane/store/process.ts';
import { Scanner } from '../../../../runtime/plane/store/scanner.ts';
import { eventually } from '../../../support/eventually.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { document, node, together } from './samples.ts';

const running = [];
/** Shorter than the periodic rescan, so that only an event can have brought the change. */
const soon = (attempt) => eventually(attempt, { timeout: 8000, interval: 10 });
const at = (endpoint) => `{endpoint: ${endpoint}}`;

async function follow(files, { grace = 100, store = scratch() } = {}) {
  writeFiles(store, files);
  const state = memoryState();
  const follower = new Follower(store, state, silentLog, { grace });
  running.push(follower);
  await follower.sync();
  const get = (name, kind = 'Node') => state.get(resources[kind], name)?.value;
  const status = () => state.get(storeStatus, 'store').value;
  return { store, state, follower, get, status, save: (more) => writeFiles(store, more) };
}

describe('following a store', () => {
  afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())));

  it('admits edits, new folders, files of modules and deletions as they happen', async () => {
    const { save, get } = await follow({ 'a.yaml': node('ace') });
    save({
      'a.yaml': node('ace', at('a.example')),
      'x/y/b.yaml': node('bee'),
      'm/module.yaml': document('Module', 'm'),
      'm/files/etc/a': '1',
    });
    await soon(() =>
      expect([get('ace').generation, get('bee').generation, get('m', 'Module').generation]).to.deep.equal([2, 1, 1]),
    );
    save({ 'm/files/etc/a': '2' });
    await soon(() => expect(get('m', 'Module').generation).to.equal(2));
    save({ x: null });
    await soon(() => expect(get('bee').deleted).to.be.a('number'));
  });

  it('has admitted the store when sync returns, however long it took to read', async () => {
    const [now, scan] = [performance.now.bind(performance), Scanner.prototype.scan];
    let taken = 0;
    const stubs = [
      sinon.stub(performance, 'now').callsFake(() => now() + taken),
      sinon.stub(Scanner.prototype, 'scan').callsFake(function (scope) {
        taken = 60_000;
        scan.call(this, scope);
      }),
    ];
    const restore = () => stubs.forEach((stub) => stub.restore());
    const { get } = await follow({ 'a.yaml': node('ace'), 'b.yaml': node('bee') }).finally(restore);
    expect(get('ace')?.generation).to.equal(1);
  });

  it('still hears of a folder that was deleted and made again', async () => {
    const { save, get } = await follow({ 'x/a.yaml': node('ace') });
    for (const generation of [2, 3]) {
      save({ ...(generation === 2 ? { x: null } : {}), 'x/a.yaml': node('ace', at(`n${generation}.example`)) });
      await soon(() => expect(get('ace').spec.endpoint).to.equal(`n${generation}.example`));
    }
  });

  it('follows a linked file, and a store whose link is pointed elsewhere', async () => {
    const [home, first, outside] = [scratch(), scratch(), scratch({ 'a.yaml': node('ace') })];
    symlinkSync(join(outside, 'a.yaml'), join(first, 'a.yaml'));
    symlinkSync(first, join(home, 'store'));
    const { get } = await follow({}, { store: join(home, 'store') });
    writeFiles(outside, { 'a.yaml': node('ace', at('a.example')) });
    await soon(() => expect(get('ace').generation).to.equal(2));
    symlinkSync(scratch({ 'a.yaml': node('ace', at('b.example')) }), join(home, 'next'));
    renameSync(join(home, 'next'), join(home, 'store'));
    await soon(() => expect(get('ace').generation).to.equal(3));
  });

  it('takes nothing that is missing or cut short for a moment as meant', async () => {
    const files = {
      'a.yaml': node('ace'),
      'b.yaml': together(node('bee'), `${node('cat', '')}  endpoint: c.example\n`),
      'm/files/a': '1',
      'm/module.yaml': document('Module', 'm'),
    };
    const { save, get, follower } = await follow(files, { grace: 60_000 });
    const looks = sinon.spy(Scanner.prototype, 'takeChanges');
    save({
      'a.yaml': null,
      'b.yaml': files['b.yaml'].replace(/ {2}endpoint.*\n/, ''),
      'm/files/a': null,
      'z.yaml': node('seen'),
    });
    await soon(() => expect(looks.returnValues.some((units) => units.has('z.yaml'))).to.equal(true));
    looks.restore();
    save(files);
    await follower.sync();
    expect(get('seen')).to.be.an('object');
    expect([get('ace'), get('bee'), get('cat'), get('m', 'Module')].map(({ generation }) => generation)).to.deep.equal([
      1, 1, 1, 1,
    ]);
  });

  it('covers a deletion, and a file that lost its end, by the time that sync answers', async () => {
    const { save, get, follower } = await follow({
      'a.yaml': node('ace'),
      'b.yaml': together(node('bee'), node('cat')),
    });
    save({ 'a.yaml': null, 'b.yaml': node('bee') });
    await follower.sync();
    expect([get('ace'), get('bee'), get('cat')].map(({ deleted }) => deleted !== undefined)).to.deep.equal([
      true,
      false,
      true,
    ]);
  });

  it('writes nothing when nothing changed, and parses only the file that did', async () => {
    const files = Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.yaml`, node(name)]));
    const { store, state, follower, save } = await follow(files);
    const scanner = new Scanner(store);
    scanner.scan();
    scanner.takeChanges();
    const { revision } = state.mark('resource');
    save(files);
    await follower.sync();
    expect(state.mark('resource').revision).to.equal(revision);
    save({ 'b.yaml': node('b', at('b.example')) });
    scanner.scan();
    expect([...scanner.takeChanges().keys()]).to.deep.equal(['b.yaml']);
  });

  it('keeps everything while the store is gone or empty, and carries on when it is back', async () => {
    const { store, save, get, status, follower } = await follow({ 'a.yaml': node('ace') });
    rmSync(store, { recursive: true });
    await follower.sync();
    expect(status().paused.message).to.include('no such folder');
    save({ 'notes.txt': '' });
    await soon(() => expect(status().paused.message).to.include('no resource file'));
    save({ 'a.yaml': node('ace') });
    await soon(() => expect(status().paused).to.equal(undefined));
    expect(get('ace').generation).to.equal(1);
  });

  it('admits nothing in the middle of a git rebase', async () => {
    const repository = scratch();
    const { save, get, status, follower } = await follow(
      { 'a.yaml': node('ace') },
      { store: join(repository, 'store') },
    );
    const env = { PATH: process.env.PATH, HOME: repository };
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.org', ...args], {
        cwd: repository,
        env,
        stdio: 'pipe',
      });
    const commit = (files) => (save(files), git('add', '-A'), git('commit', '-m', 'edit'));
    git('init', '-b', 'main');
    commit({});
    git('branch', 'other');
    commit({ 'a.yaml': node('ace', at('main.example')), 'b.yaml': node('bee') });
    git('checkout', 'other');
    commit({ 'a.yaml': node('ace', at('other.example')) });
    await follower.sync();
    expect(() => git('rebase', 'main')).to.throw();
    await follower.sync();
    expect([status().paused.message, get('bee')]).to.deep.equal([
      'No edit is admitted, because a git rebase is in progress.',
      undefined,
    ]);
    git('rebase', '--skip');
    await soon(() =>
      expect([get('ace').spec.endpoint, get('bee').generation, status().paused]).to.deep.equal([
        'main.example',
        1,
        undefined,
      ]),
    );
  });

  it('says so when the state cannot be written, and loses no edit', async () => {
    const { state, save, get, follower } = await follow({ 'a.yaml': node('ace') });
    const full = sinon.stub(state, 'put').rejects(new Error('no space left on device'));
    save({ 'b.yaml': node('bee') });
    expect(await follower.sync().catch(String)).to.include('no space left');
    expect(follower.error).to.include('no space left');
    full.restore();
    await follower.sync();
    expect([get('bee').generation, follower.error]).to.deep.equal([1, undefined]);
  });

  it('keeps the last good version across a restart, and mends a damaged record', async () => {
    const location = {
      store: scratch({ 'a.yaml': node('ace', at('a.example')), 'b.yaml': node('bee') }),
      state: scratch(),
    };
    await createIdentity(location.state);
    await (await runStore(location, silentLog)).stop();
    writeFiles(location.store, { 'a.yaml': 'kind: [' });
    writeFiles(location.state, { 'records/resource-node/bee.json': '{"form' });
    running.push(await runStore(location, silentLog));
    const state = openState(location.state);
    expect(await callControl(location.state, 'store', 'sync')).to.deep.equal({
      revision: state.mark('resource').revision,
    });
    expect(state.list(resources.Node).map(({ value }) => [value.name, value.spec.endpoint])).to.deep.equal([
      ['ace', 'a.example'],
      ['bee', undefined],
    ]);
    expect(state.get(storeStatus, 'store').value.problems[0]).to.include({ file: 'a.yaml', kind: 'Node', name: 'ace' });
  });
});
