import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import { KINDS } from '../../../../resources/kinds/index.ts';
import { explain } from '../../../../runtime/plane/store/explain.ts';
import { initStore } from '../../../../runtime/plane/store/init.ts';
import { schemaFor } from '../../../../runtime/plane/store/json-schema.ts';
import { loadStore } from '../../../../runtime/plane/store/load.ts';
import { setSecret } from '../../../../runtime/plane/store/secret-set.ts';
import { decryptSecret } from '../../../../runtime/plane/store/secrets.ts';
import { validateStore } from '../../../../runtime/plane/store/validate.ts';
import { scratch, writeFiles } from '../../../support/folder.ts';
import { document, node, together } from './samples.ts';

const cli = resolve(import.meta.dirname, '../../../../dist/cli.cjs');
const mesh = (cwd, args, input = '') =>
  spawnSync(process.execPath, [cli, ...args], { cwd, input, encoding: 'utf8', env: { HOME: `${cwd}/.home` } });
const secretIn = (store, key) =>
  decryptSecret(key, loadStore(store).resources.find(({ kind }) => kind === 'Secret').spec.age);

describe('mesh init', () => {
  it('prints the recovery key alone, keeps it private and out of the store, and refuses to run twice', () => {
    const store = scratch();
    const { stdout, status } = mesh(store, ['init', '--name', 'home']);
    expect([status, stdout.replace(/1\w+/, '')]).to.deep.equal([0, 'AGE-SECRET-KEY-\n']);
    expect(statSync(join(store, '.home/.local/state/meshwright/home')).mode & 0o777).to.equal(0o700);
    const before = readFileSync(join(store, 'mesh.yaml'), 'utf8');
    expect(before)
      .to.match(/key: age1/)
      .and.not.to.include(stdout.trim());
    expect(mesh(store, ['init']).status).to.equal(1);
    expect(readFileSync(join(store, 'mesh.yaml'), 'utf8')).to.equal(before);
  });

  it('adds to a folder of resources without replacing or repeating any', async () => {
    const own = document('Assignment', 'caddy', '{module: caddy, node: ace}');
    const store = scratch({ 'system.yaml': own });
    const { files } = await initStore({ store, state: scratch(), node: { name: 'ace' } });
    expect(files).to.deep.equal(['mesh.yaml', 'nodes.yaml', 'system-2.yaml']);
    expect([loadStore(store).problems, readFileSync(join(store, 'system.yaml'), 'utf8')]).to.deep.equal([[], own]);
  });
});

describe('mesh validate', () => {
  const web = '{containers: {app: {image: web}}, env: {A: 1}}';

  it('accepts the starter store, with and without a node', async () => {
    for (const first of [undefined, { name: 'ace', endpoint: '203.0.113.10' }]) {
      const { store } = await initStore({ store: scratch(), state: scratch(), node: first });
      expect((await validateStore(store)).problems).to.deep.equal([]);
    }
  });

  it('lists what the parser and the controllers refuse, each once, and exits 1', () => {
    const store = scratch({
      'site/nodes.yaml': together(node('ace'), node('bee', '{endpont: a}')),
      'site/web/module.yaml': document('Module', 'web', web),
      'site/a.yaml': document('Assignment', 'a', '{module: web, node: ace, env: {B: 2}}'),
      'site/b.yaml': document('Assignment', 'b', '{module: web, node: bee}'),
    });
    const { stdout, status } = mesh(store, ['validate', 'site']);
    expect([status, stdout.match(/^\S+/gm)]).to.deep.equal([1, ['site/a.yaml:4:41', 'site/nodes.yaml:9:8']]);
  });

  it('does not call a folder valid that is missing or has no resource', () => {
    expect([mesh(scratch(), ['validate']).status, mesh(scratch(), ['validate', 'gone']).status]).to.deep.equal([1, 2]);
  });
});

describe('mesh secret set', () => {
  it('needs only a copy of the store, and keeps the value byte for byte', async () => {
    const { store, recoveryKey } = await initStore({ store: scratch(), state: scratch() });
    const clone = scratch();
    cpSync(store, clone, { recursive: true });
    const value = ' two\r\nlines $é\n';
    expect(mesh(clone, ['secret', 'set', 'token'], value).status).to.equal(0);
    expect(readFileSync(join(clone, 'secrets/token.yaml'), 'utf8')).not.to.include('lines');
    expect(await secretIn(clone, recoveryKey)).to.equal(value);
  });

  it('changes a Secret where it is, and nothing around it', async () => {
    for (const spec of ['{age: old}', '\n  age: |\n    old\n  # kept']) {
      const { store, recoveryKey } = await initStore({ store: scratch(), state: scratch() });
      writeFiles(store, { 'all.yaml': together(node('ace'), document('Secret', 'token', spec), node('bee')) });
      await setSecret({ store }, 'token', async () => Buffer.from('new'));
      expect(await secretIn(store, recoveryKey)).to.equal('new');
      expect(readFileSync(join(store, 'all.yaml'), 'utf8'))
        .to.include(node('ace'))
        .and.include(`${spec.split('old')[1]}\n---\n${node('bee')}`);
    }
  });

  it('refuses a value that is empty, or that no variable could hold', async () => {
    const { store } = await initStore({ store: scratch(), state: scratch() });
    const set = (value) => setSecret({ store }, 'token', async () => Buffer.from(value)).catch(String);
    expect(await set('')).to.include('empty');
    expect(await set('a\0b')).to.include('NUL');
    expect(await set('a'.repeat(70_000))).to.include('64 KiB');
  });
});

describe('mesh explain and mesh schema', () => {
  it('describe every field of every kind', () => {
    const bare = [];
    const visit = (schema) => {
      for (const [name, field] of Object.entries(schema.properties ?? {})) if (!field.description) bare.push(name);
      for (const below of Object.values(schema)) if (below && typeof below === 'object') visit(below);
    };
    KINDS.forEach((kind) => visit(schemaFor(kind)));
    expect(bare).to.deep.equal([]);
  });

  it('find a field with or without spec and the names that users choose', () => {
    for (const topic of [
      'modules.containers.health',
      'Module.spec.containers.app.health',
      'assignment.module.containers.health',
    ]) {
      expect(explain(topic)).to.include('startPeriod <duration>');
    }
    expect(() => explain('node.endpont'))
      .to.throw('no field "endpont"')
      .with.property('fix', 'Did you mean "endpoint"?');
  });
});
