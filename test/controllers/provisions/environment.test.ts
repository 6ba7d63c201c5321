import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import { authorities } from '../../../resources/records/authority.ts';
import { releases } from '../../../resources/records/release.ts';
import { appIdentities } from '../../../resources/records/identity.ts';
import { encryptSecret } from '../../../runtime/plane/store/secrets.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import {
  assigned,
  containersOf,
  envOf,
  everDeclared,
  moduleOf,
  onlyProblem,
  opened,
  twoNodes,
} from '../../support/modules.ts';

const app = (env, container = {}, files = {}) =>
  moduleOf('app', { env, containers: { web: { image: 'busybox', ...container } } }, files);
const secret = async (mesh, name, value) => ({
  [`${name}.secret.yaml`]: resource('Secret', name, {
    age: await encryptSecret(mesh.identity.recipient, Buffer.from(value)),
  }),
});

describe('the environment of a module', () => {
  it('has defaults, overrides, node values and templates that refer to each other, and nothing else', async () => {
    const env = {
      A: 'one',
      B: 'two',
      TZ: { node: 'values.tz' },
      D: { template: '{{ env.E }}!' },
      E: { template: '{{ env.B }}@{{ node.name }}' },
    };
    const node = { 'ace.yaml': resource('Node', 'ace', { values: { tz: 'Europe/Brussels' } }) };
    const mesh = await memoryMesh({ ...node, ...app(env), ...assigned('app', { env: { B: 'mine' } }) });
    expect(envOf(mesh, 'app')).to.deep.equal({
      A: 'one',
      B: 'mine',
      TZ: 'Europe/Brussels',
      D: 'mine@ace!',
      E: 'mine@ace',
    });
  });

  it('does not inject a variable that is not declared', async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app({ A: 'one' }), ...assigned('app') });
    await mesh.save(assigned('app', { env: { STRAY: 'x' } }));
    expect(envOf(mesh, 'app')).to.deep.equal({ A: 'one' });
    expect((await onlyProblem(mesh)).message).to.contain('STRAY');
  });

  it('generates a secret once for all nodes, and changes it only when it is rotated', async () => {
    const env = { KEY: { generate: { bytes: 16 } }, OTHER: { generate: {} } };
    const mesh = await memoryMesh({ ...twoNodes, ...app(env), ...assigned('app', { nodes: 'all' }) });
    const first = envOf(mesh, 'app');
    expect(first.KEY).to.match(/^[0-9a-f]{32}$/);
    await mesh.restart();
    await mesh.save(app({ ...env, KEY: { generate: { bytes: 32 } } }));
    await mesh.save({ 'app.yaml': null });
    await mesh.save(assigned('app', { nodes: 'all' }));
    expect([envOf(mesh, 'app'), envOf(mesh, 'app', 'hub')]).to.deep.equal([first, first]);
    await mesh.request('rotate', 'app.KEY');
    const rotated = envOf(mesh, 'app');
    expect(rotated.KEY).to.match(/^[0-9a-f]{64}$/);
    expect(rotated.OTHER).to.equal(first.OTHER);
    await mesh.restart();
    expect(envOf(mesh, 'app', 'hub')).to.deep.equal(rotated);
  });

  it('seals whatever is made from a secret, and closes a file that holds one', async () => {
    const env = { TOKEN: { secret: 'token' }, URL: { template: 'x://{{ env.TOKEN | url_encode }}' } };
    const files = {
      'files/etc/closed.liquid': '{{ env.URL }}',
      'files/etc/open.liquid': '{{ node.name }}',
      'config/web/etc/app.conf.liquid': '{{ env.TOKEN }}',
    };
    const mesh = await memoryMesh({ ...twoNodes, ...app(env, { user: '1000' }, files), ...assigned('app') });
    expect(await onlyProblem(mesh)).to.include({
      file: 'modules/app/module.yaml',
      fix: 'Run `mesh secret set token`, with the value on stdin.',
    });
    await mesh.save(await secret(mesh, 'token', 'hunter2 $"\n'));
    expect(envOf(mesh, 'app')).to.deep.equal({ TOKEN: 'hunter2 $"\n', URL: 'x://hunter2+%24%22%0A' });
    expect(mesh.shape('ace', 'file:/etc/closed').mode).to.equal('0600');
    expect(mesh.shape('ace', 'file:/etc/open')).to.include({ mode: '0644', content: 'ace' });
    expect(mesh.shapes('ace', 'file').find(({ path }) => path.endsWith('app.conf'))).to.include({
      mode: '0600',
      owner: '1000',
    });
    expect(JSON.stringify([mesh.history, mesh.state.list(releases), mesh.state.list(appIdentities)])).not.to.contain(
      'hunter2',
    );
  });

  it('shows no secret when a template fails on one', async () => {
    const mesh = await memoryMesh(twoNodes);
    const env = { TOKEN: { secret: 'token' }, BAD: { template: '{{ node.values[env.TOKEN] }}' } };
    await mesh.save({ ...(await secret(mesh, 'token', 'hunter2')), ...app(env), ...assigned('app') });
    expect(mesh.ready(releases, 'app.ace').reason).to.equal('BadTemplate');
    expect(JSON.stringify(mesh.record(releases, 'app.ace'))).not.to.contain('hunter2');
  });

  it('restarts exactly the container that uses a changed value', async () => {
    const containers = {
      one: { image: 'busybox', env: ['A'] },
      two: { image: 'busybox', env: { RENAMED: { from: 'B' }, FIXED: 'x' } },
    };
    const mesh = await memoryMesh({
      ...twoNodes,
      ...moduleOf('app', { env: { A: '1', B: '2' }, containers }),
      ...assigned('app'),
    });
    const [one, two] = containersOf(mesh, 'app');
    expect(opened(mesh, two.env)).to.deep.equal({ RENAMED: '2', FIXED: 'x' });
    await mesh.save(assigned('app', { env: { A: 'changed' } }));
    expect(containersOf(mesh, 'app')[0].digest).not.to.equal(one.digest);
    expect(containersOf(mesh, 'app')[1]).to.deep.equal(two);
  });

  it('moves a container once for an edit of its config and its variables, and not for a new node', async () => {
    const mesh = await memoryMesh({
      ...twoNodes,
      ...app({ A: '1' }, {}, { 'config/web/etc/a.liquid': 'a={{ env.A }}' }),
      ...assigned('app'),
    });
    await mesh.save({ ...assigned('app', { env: { A: '2' } }), 'third.yaml': resource('Node', 'third') });
    await mesh.save({ 'fourth.yaml': resource('Node', 'fourth') });
    expect(everDeclared(mesh, ({ type }) => type === 'container')).to.have.length(2);
    const [{ source, target }] = containersOf(mesh, 'app')[0].mounts;
    expect(target).to.equal('/etc/a');
    expect(
      mesh
        .shapes('ace', 'file')
        .filter(({ path }) => path.includes('/config/'))
        .map(({ path, content }) => [path, content]),
    ).to.deep.equal([[source, 'a=2']]);
  });

  it('lets templates see seats, flags and the other nodes', async () => {
    const template =
      "{{ seats.cache.node | default: 'none' }} {% if modules.gpu %}gpu{% else %}cpu{% endif %} {{ nodes | map: 'name' | join: ',' }}";
    const flags = {
      ...moduleOf('gpu'),
      ...moduleOf('cache', { claims: ['cache'], seats: [{ name: 'cache', scope: 'mesh' }] }),
    };
    const mesh = await memoryMesh({ ...twoNodes, ...flags, ...app({ SEEN: { template } }), ...assigned('app') });
    expect(envOf(mesh, 'app').SEEN).to.equal('none cpu ace,hub');
    await mesh.save({ ...assigned('gpu'), ...assigned('cache', { node: 'hub', holds: ['cache'] }) });
    expect(envOf(mesh, 'app').SEEN).to.equal('hub gpu ace,hub');
  });

  for (const [what, env, said] of [
    ['a cycle of variables', { A: { template: '{{ env.B }}' }, B: { template: '{{ env.A }}' } }, 'A -> B -> A'],
    ['a node value that is not set', { A: { node: 'values.tz' } }, 'ace has none'],
    ['an unknown variable in a template', { A: { template: '{{ env.NOPE }}' } }, '"env.NOPE" is not a known variable'],
  ]) {
    it(`refuses ${what} at its position, and keeps the last release running`, async () => {
      const mesh = await memoryMesh({ ...twoNodes, ...app({ A: 'good' }), ...assigned('app') });
      await mesh.save(app(env));
      const problem = await onlyProblem(mesh);
      expect(problem.message).to.contain(said);
      expect(problem.file).to.equal('modules/app/module.yaml');
      expect(problem.line).to.be.above(5);
      expect(problem.fix).to.be.a('string');
      expect(envOf(mesh, 'app')).to.deep.equal({ A: 'good' });
      await mesh.save(assigned('app', { suspend: true }));
      expect(containersOf(mesh, 'app')).to.deep.equal([]);
    });
  }

  it('points into the file whose template is wrong', async () => {
    const mesh = await memoryMesh({
      ...twoNodes,
      ...app({}, {}, { 'files/etc/motd.liquid': 'hello\nfrom {{ node.nmae }}\n' }),
      ...assigned('app'),
    });
    const problem = await onlyProblem(mesh);
    expect(problem).to.include({ file: 'modules/app/files/etc/motd.liquid', line: 2, column: 9 });
    expect(problem.fix).to.contain('"name"');
    await mesh.save({
      ...app({}, {}, { 'selections/terse/files/etc/motd.liquid': '{{ nope }}' }),
      ...assigned('app', { selection: 'terse' }),
    });
    expect((await onlyProblem(mesh)).file).to.equal('modules/app/selections/terse/files/etc/motd.liquid');
  });

  it("gives a container the Mesh's login for its image's registry", async () => {
    const mesh = await memoryMesh(twoNodes);
    const login = {
      'mesh.yaml': resource('Mesh', 'home', { registries: { 'ghcr.io': { username: 'me', secret: 'ghcr' } } }),
    };
    const containers = { open: { image: 'busybox' }, private: { image: 'ghcr.io/me/app:1' } };
    await mesh.save({
      ...login,
      ...(await secret(mesh, 'ghcr', 'token')),
      ...moduleOf('app', { containers }),
      ...assigned('app'),
    });
    const [open, closed] = containersOf(mesh, 'app');
    expect(open.auth).to.equal(undefined);
    expect({ ...closed.auth, password: mesh.text(closed.auth.password) }).to.deep.equal({
      registry: 'ghcr.io',
      username: 'me',
      password: 'token',
    });
  });

  it("mounts the mesh's root under the name that OpenSSL looks for", async () => {
    const mesh = await memoryMesh({ ...twoNodes, ...app({}, { trustMesh: true }), ...assigned('app') });
    const input = mesh.value(authorities, 'mesh').root;
    const hash = execFileSync('openssl', ['x509', '-noout', '-subject_hash'], { input }).toString().trim();
    const { source } = containersOf(mesh, 'app')[0].mounts.find(({ target }) => target === `/etc/ssl/certs/${hash}.0`);
    expect(mesh.text(mesh.shape('ace', `file:${source}`).content)).to.equal(input);
  });
});
