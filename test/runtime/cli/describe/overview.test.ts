import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import { nodes } from '../../../../resources/records/node.ts';
import { memoryMesh } from '../../../support/memory-mesh.ts';
import { app, described, file, judged, proxies, routed, twoNodes } from './meshes.ts';

const failing = (matches, report) => (_node, shape) => (matches(shape) ? { state: 'failed', ...report } : undefined);
const motd = { 'motd/module.yaml': Object.values(file('Module', 'motd'))[0], 'motd/files/etc/motd': 'hello\n' };

/** `final`: only the operator can help, so that `mesh wait` gives up at once. `lasting`: no edit undoes it. */
const breakages = {
  'a misspelt field': {
    cause: /web\.assignment\.yaml:\d+:\d+ .*nod\b/,
    fix: /Did you mean "node"/,
    final: true,
    edit: (mesh) => mesh.save(app('web', { nod: 'ace' })),
  },
  'a file that is not YAML': {
    cause: /new\.yaml:\d+:\d+ /,
    fix: /\w/,
    final: true,
    edit: (mesh) => mesh.save({ 'new.yaml': 'kind: Node\nmetadata:\n\tname: x\n' }),
  },
  'a module that does not exist': {
    cause: /db\.assignment\.yaml:\d+:\d+ .*"postgress"/,
    fix: /Did you mean "postgres"/,
    final: true,
    edit: (mesh) => mesh.save(file('Assignment', 'db', { module: 'postgress', node: 'ace' })),
  },
  'a variable that the module does not declare': {
    cause: /web\.assignment\.yaml:\d+:\d+ .*"MOED"/,
    fix: /Did you mean "MODE"/,
    final: true,
    edit: (mesh) => mesh.save(app('web', { env: { MOED: 'b' } })),
  },
  'a second holder of a seat': {
    cause: /rival\.assignment\.yaml:\d+:\d+ rival cannot hold "mesh-ingress": hub on hub holds it/,
    fix: /Remove it from `holds`/,
    final: true,
    edit: (mesh) => mesh.save(file('Assignment', 'rival', { module: 'hub', node: 'ace', holds: ['mesh-ingress'] })),
  },
  'a requirement that nothing provides': {
    cause: /web\.assignment\.yaml:\d+:\d+ .*postgres-database/,
    fix: /[Aa]ssign/,
    final: true,
    edit: (mesh) => mesh.save(app('web', { module: { requires: { 'postgres-database': { env: { DB: 'host' } } } } })),
  },
  'a Secret that was never set': {
    cause: /smtp/,
    fix: /mesh secret set smtp/,
    final: true,
    edit: (mesh) => mesh.save(app('web', { env: { MODE: { secret: 'smtp' } } })),
  },
  'two routes with one name': {
    cause: /web\.hub\.internal is already a name of Assignment web/,
    fix: /another `label`/,
    final: true,
    edit: (mesh) => mesh.save(app('wiki', { module: routed('web') })),
  },
  'a release that crashes': {
    cause: /the rollout failed: .*exited with code 1[^]*│ no such table: users/,
    fix: /Correct the assignment/,
    final: true,
    edit(mesh) {
      const report = {
        reason: 'CrashLoop',
        message: 'exited with code 1',
        facts: { failures: 5, logs: ['no such table: users'] },
      };
      mesh.answer = failing(({ image }) => image === 'web:2', report);
      return mesh.save(app('web', { image: 'web:2', module: routed('web') }));
    },
  },
  'deleting a linked node': {
    cause: /the Node ace was deleted/,
    fix: /mesh confirm/,
    final: true,
    edit: (mesh) => mesh.save({ 'ace.node.yaml': null }),
  },
  'a full disk on a node': {
    cause: /file:\/etc\/motd on ace: no space left on device/,
    fix: /A disk on ace was full, which is no fault of the module/,
    edit(mesh) {
      mesh.answer = failing(({ path }) => path === '/etc/motd', { message: 'no space left on device' });
      return mesh.save({ ...motd, ...file('Assignment', 'motd', { module: 'motd', node: 'ace' }) });
    },
  },
  'a node that has not joined': {
    cause: /new has not joined yet[^]*Holds up: node\/new, assignment\/caddy/,
    fix: /mesh token create new/,
    edit: (mesh) => mesh.save(file('Node', 'new')),
  },
  'an edit for a node that is disconnected': {
    cause: /ace has been disconnected since \d{4}[^]*Holds up: node\/ace, assignment\/caddy, assignment\/web/,
    fix: /Check that the machine is on/,
    async edit(mesh) {
      await mesh.link('ace', {}, { connected: false, since: 0 });
      mesh.answer = (node, shape) => (node === 'ace' && shape.image === 'web:2' ? 'pending' : undefined);
      await mesh.save(app('web', { image: 'web:2', module: routed('web') }));
    },
  },
  'a damaged record': {
    cause: /the node record of ace is damaged: it is cut short/,
    fix: /backup/,
    lasting: true,
    final: true,
    edit(mesh) {
      const document = { format: 1, type: 'node', key: 'ace', damaged: 'it is cut short' };
      return mesh.state.put(nodes.journal, [{ type: nodes, key: 'ace', document }]);
    },
  },
};

describe('bare describe', () => {
  const store = { ...twoNodes, ...proxies, ...app('web', { module: routed('web') }) };
  let mended;

  /** Making a mesh's certificates costs more than a breakage, so one mesh serves for as long as it can be mended. */
  async function goodMesh() {
    const mesh = mended ?? (await memoryMesh(store, { profiles: { new: null } }));
    mended = undefined;
    return mesh;
  }

  async function mend(mesh) {
    mesh.answer = undefined;
    const added = readdirSync(mesh.store).filter((name) => name.endsWith('.yaml') && !(name in store));
    await mesh.link('ace');
    await mesh.save({ ...Object.fromEntries(added.map((name) => [name, null])), ...store });
    expect(described(mesh)).to.match(/^Mesh: all is ready/);
    mended = mesh;
  }

  it('says that all is ready, and lists nodes, assignments and names', async () => {
    mended = await goodMesh();
    const text = described(mended);
    expect(text).to.match(/^Mesh: all is ready \(2\/2 nodes and 3\/3 assignments ready\)/);
    expect(text)
      .to.match(/ace +Ready +2\/2/)
      .and.match(/web +Ready +1\/1/)
      .and.match(/web\.hub\.internal +assignment\/web/);
    expect(text).not.to.match(/Trouble|Fix/);
  });

  for (const [what, { edit, cause, fix, final = false, lasting = false }] of Object.entries(breakages)) {
    it(`names the cause and the fix for ${what}, once and first`, async () => {
      const mesh = await goodMesh();
      await edit(mesh);
      const text = described(mesh);
      const [headline, trouble] = text.split('\n\n');
      expect(headline, text).to.include('1 problem');
      expect(trouble, text)
        .to.match(/^Trouble\n/)
        .and.match(cause);
      expect(/Fix: (.*)/.exec(trouble)?.[1], text).to.match(fix);
      expect(judged(mesh, 'all').blocked).to.equal(final);
      if (!lasting) await mend(mesh);
    });
  }

  it('fits a screen for twenty nodes, with one cause on all of them told once', async () => {
    const names = Array.from({ length: 20 }, (_, index) => `n${index}`);
    const files = Object.assign({}, ...names.flatMap((node) => [file('Node', node), app(`on-${node}`, { node })]));
    const mesh = await memoryMesh({ ...files, ...motd });
    expect(described(mesh).split('\n').length).to.be.at.most(45);
    mesh.answer = failing(({ path }) => path === '/etc/motd', { message: 'read-only file system' });
    await mesh.save(file('Assignment', 'motd', { module: 'motd', nodes: 'all' }));
    const text = described(mesh);
    expect(text.split('\n').length).to.be.at.most(45);
    expect(text.match(/read-only file system/g)).to.have.length(1);
    expect(text)
      .to.match(/Likewise: n1, .* and 11 more/)
      .and.match(/motd +Failed +0\/20/);
  });

  it('names a revocation that fails after its consumer has gone', async () => {
    const requires = { 'postgres-database': { env: { DB: 'host' } } };
    const database = file('Assignment', 'db', { module: 'postgres', node: 'ace' });
    const mesh = await memoryMesh({ ...twoNodes, ...database, ...app('web', { module: { requires } }) });
    mesh.answer = failing(({ command }) => command?.at(-1).endsWith('revoke'), { message: 'psql: timeout' });
    await mesh.save({ 'web.assignment.yaml': null });
    expect(described(mesh)).to.match(/1 problem[^]*db\/access\/u1_web on ace: psql: timeout/);
  });

  it('warns of a route that nothing serves', async () => {
    const text = described(await memoryMesh({ ...twoNodes, ...app('web', { module: routed('web') }) }));
    expect(text).to.match(/Warnings\n {2}! assignment\/web: nothing serves it.*\n {4}Fix: Assign/);
  });
});
