import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { formatProblem } from '../../../../resources/parse/problem.ts';
import { resources } from '../../../../resources/records/resource.ts';
import { createIdentity } from '../../../../runtime/plane/keys/identity.ts';
import { createSealer } from '../../../../runtime/plane/keys/sealer.ts';
import { memoryState } from '../../../../runtime/plane/state/memory.ts';
import { admitStore } from '../../../../runtime/plane/store/admit.ts';
import { loadStore } from '../../../../runtime/plane/store/load.ts';
import { encryptSecret } from '../../../../runtime/plane/store/secrets.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { document, node, together } from './samples.ts';

function open(options = {}) {
  const [store, state] = [scratch(), memoryState()];
  const save = (files) => (writeFiles(store, files), admitStore(store, state, options));
  return { state, save, get: (name, kind = 'Node') => state.get(resources[kind], name)?.value };
}

const at = (endpoint) => `{endpoint: ${endpoint}}`;

describe('admitting a store', () => {
  it('finds resource files in any folder, through links too, and passes over dot-files and leftovers', () => {
    const junk = ['.a.yaml', '.git/a.yaml', 'a.yaml~', '#a.yaml#', 'a.yaml.orig', '4913', 'notes.txt'].map((path) => [
      path,
      '[',
    ]);
    const store = scratch({ 'été 世界/a.yml': node('a'), 'B.YAML': node('b'), ...Object.fromEntries(junk) });
    symlinkSync(scratch({ 'c.yaml': node('c') }), join(store, 'linked'));
    const link = join(scratch(), 'store');
    symlinkSync(store, link);
    const { resources, problems } = loadStore(link);
    expect(problems).to.deep.equal([]);
    expect(resources.filter(({ kind }) => kind === 'Node').map(({ file }) => file)).to.deep.equal([
      'été 世界/a.yml',
      'B.YAML',
      'linked/c.yaml',
    ]);
  });

  it('reports a link that leads back into the store, and reads the rest', () => {
    const store = scratch({ 'a/a.yaml': node('a') });
    symlinkSync('..', join(store, 'a/up'));
    expect(loadStore(store).problems.map(formatProblem).join()).to.match(/^a\/up:1:1 this link leads back[^,]*$/);
  });

  it('raises the generation for a change of meaning, and not for a comment or a move', async () => {
    const { save, get } = open();
    await save({ 'a.yaml': node('ace') });
    await save({ 'a.yaml': null, 'b/c.yaml': `# moved\n${node('ace')}` });
    expect(get('ace')).to.include({ generation: 1, file: 'b/c.yaml' });
    await save({ 'b/c.yaml': node('ace', at('a.example')) });
    expect(get('ace').generation).to.equal(2);
  });

  it('leaves a tombstone, from which a resource that is put back carries on', async () => {
    const { save, get } = open();
    await save({ 'a.yaml': together(node('ace'), node('bee')) });
    await save({ 'a.yaml': node('bee') });
    expect(get('ace').deleted).to.be.a('number');
    await save({ 'b.yaml': node('ace') });
    expect([get('ace').generation, get('ace').deleted]).to.deep.equal([3, undefined]);
  });

  const whole = together(node('ace', at('a.example')), node('bee'));
  const accidents = {
    'is invalid': { 'a.yaml': whole.replace('endpoint', 'endpont') },
    'is empty': { 'a.yaml': '' },
    'has only a comment': { 'a.yaml': '# nodes\n' },
    'is cut short': { 'a.yaml': whole.slice(0, 30) },
    'is full of NULs': { 'a.yaml': '\0'.repeat(100) },
    'is renamed and broken at once': { 'a.yaml': null, 'b.yaml': whole.replaceAll('spec: ', 'spec: [') },
  };
  for (const [what, files] of Object.entries(accidents)) {
    it(`keeps the last good version, and says why, when its file ${what}`, async () => {
      const { save, get } = open();
      await save({ 'a.yaml': whole });
      const before = [get('ace'), get('bee')];
      const problems = await save({ ...files, 'other.yaml': node('cat') });
      expect([get('ace'), get('bee')]).to.deep.equal(before);
      expect(problems.map(({ name }) => name)).to.include('ace');
      expect(get('cat').generation).to.equal(1);
    });
  }

  it('keeps what was behind a link that now leads nowhere', async () => {
    const [store, state, disk] = [scratch(), memoryState(), scratch({ 'nodes/a.yaml': node('ace') })];
    symlinkSync(join(disk, 'nodes'), join(store, 'nodes.d'));
    await admitStore(store, state);
    writeFiles(disk, { nodes: null });
    expect((await admitStore(store, state)).map(({ file, name }) => [file, name])).to.deep.equal([['nodes.d', 'ace']]);
    expect(state.get(resources.Node, 'ace').value.deleted).to.equal(undefined);
  });

  it('refuses the newcomer of two resources with one name, until the standing one goes', async () => {
    const { save, get } = open();
    await save({ 'z.yaml': node('ace', at('z.example')) });
    const problems = await save({ 'a.yaml': node('ace', at('a.example')) });
    expect(problems.map(formatProblem).join()).to.match(/^a.yaml:3:18 Node "ace" is already defined at z.yaml:3/);
    await save({ 'z.yaml': '' });
    expect(get('ace').spec.endpoint).to.equal('z.example');
    expect(await save({ 'z.yaml': null })).to.deep.equal([]);
    expect(get('ace').spec.endpoint).to.equal('a.example');
  });

  it('does not let an exact copy take over while the standing file is broken', async () => {
    const { save, get } = open();
    await save({ 'z.yaml': node('ace') });
    await save({ 'a.yaml': node('ace') });
    await save({ 'z.yaml': '' });
    await save({ 'z.yaml': node('ace', at('z.example')) });
    expect([get('ace').file, get('ace').spec.endpoint]).to.deep.equal(['z.yaml', 'z.example']);
  });

  it('has one Mesh, which may be renamed', async () => {
    const { save, get } = open();
    await save({ 'mesh.yaml': document('Mesh', 'home') });
    expect((await save({ 'a.yaml': document('Mesh', 'away') }))[0].message).to.include('one Mesh');
    expect(get('away', 'Mesh')).to.equal(undefined);
    await save({ 'a.yaml': null, 'mesh.yaml': document('Mesh', 'house') });
    expect([typeof get('home', 'Mesh').deleted, get('house', 'Mesh').deleted]).to.deep.equal(['number', undefined]);
  });

  it("lets a store's module replace a built-in one, and brings that back when it goes", async () => {
    const { save, get, state } = open();
    await save({ 'hub/module.yaml': document('Module', 'hub'), 'hub/files/a': 'text' });
    const { builtIn, base } = get('hub', 'Module').content;
    expect([builtIn, String(state.content.get(base.files['files/a'].blob))]).to.deep.equal([false, 'text']);
    await save({ 'hub/module.yaml': '[' });
    expect(get('hub', 'Module').content.builtIn).to.equal(false);
    await save({ hub: null });
    expect(get('hub', 'Module').content.builtIn).to.equal(true);
  });

  it('seals a Secret, and keeps it when the next value is for another key', async () => {
    const [identity, other] = [await createIdentity(scratch()), await createIdentity(scratch())];
    const { save, get } = open({ identity });
    const value = '\ufeff two\r\nlines $ é\n';
    const secret = async ({ recipient }) =>
      document('Secret', 'a', JSON.stringify({ age: await encryptSecret(recipient, Buffer.from(value)) }));
    await save({ 'a.yaml': await secret(identity) });
    const problems = await save({
      'a.yaml': await secret(other),
      'mesh.yaml': document('Mesh', 'm', `{key: ${other.recipient}}`),
    });
    expect(problems.map(formatProblem).join('\n')).to.match(
      /a.yaml:4:14 .*another mesh's key[^]*mesh.yaml:4:13 .*not this mesh's key/,
    );
    expect(createSealer(identity.secretKey).open(get('a', 'Secret'))).to.equal(value);
  });
});
