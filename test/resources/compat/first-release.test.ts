import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { digestOf, digestOfBytes } from '../../../resources/digest.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { isBuiltin } from '../../../resources/shapes/builtin.ts';
import { assignment, caddy, node } from '../../controllers/routes/stores.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';

const project = join(import.meta.dirname, '../../..');
const stored = (record) => {
  const archive = join(project, 'fixtures/formats/mesh-1/state.tar.gz');
  return JSON.parse(execFileSync('tar', ['-xzOf', archive, `./records/${record}.json`])).value;
};
const seats = { wireguard: 'mesh-overlay', nftables: 'mesh-filter', dnsmasq: 'mesh-resolver' };
const RESOLVER = '/etc/mesh/resolver';

describe('a node of the first release', () => {
  let mesh, released;
  const contentOf = ({ content }) => content.blob ?? digestOfBytes(mesh.text(content));
  const expectSameServices = () => {
    const services = released.filter(({ type }) => type === 'service');
    expect(services).to.have.length(4);
    for (const { id, run } of services) expect(mesh.shape('ace', id).run, id).to.eql(run);
  };
  const was = (name) => released.find(({ path }) => path === `${RESOLVER}/${name}`);
  const is = (name) => mesh.shape('ace', `file:${RESOLVER}/${name}`);

  beforeEach(async () => {
    released = stored('declaration/ace').declaration.shapes;
    const store = Object.assign(
      node('ace', { endpoint: '203.0.113.1', address: stored('node/ace').address, ingress: { mode: 'edge' } }),
      ...Object.entries(seats).map(([module, seat]) => assignment(module, { module, node: 'ace', holds: [seat] })),
      assignment('authority', { module: 'authority', node: 'ace' }),
      caddy,
    );
    const ace = { dns: stored('profile/ace').profile.dns, capability: undefined };
    mesh = await memoryMesh(store, { profiles: { ace } });
  });

  it('is sent only what its host knows, and the services and resolver that it has', () => {
    expect(mesh.value(declarations, 'ace').conflicts).to.eql([]);
    expect(mesh.shapes('ace').map(({ id }) => id)).to.include.members(
      released.map(({ id }) => id).filter((id) => /resolv|overlay|filter|probe|authority|names-check/.test(id)),
    );
    expectSameServices();
    for (const name of ['serve.sh', 'settings', 'dnsmasq.conf'])
      expect(contentOf(is(name)), name).to.equal(contentOf(was(name)));
  });

  it("uses its host's own scripts once that is upgraded, with no change that restarts a service", async () => {
    await mesh.link('ace', { capability: 1 });
    const scripts = mesh.shapes('ace', 'file').filter(({ path }) => path.endsWith('.sh'));
    expect(scripts).to.have.length(9);
    expect(scripts.filter(({ content, restarts }) => !isBuiltin(content) || restarts)).to.eql([]);
    expectSameServices();
    expect(contentOf(is('settings'))).to.equal(contentOf(was('settings')));
    expect(is('dnsmasq.conf').content).to.include('dns-loop-detect');
    expect(is('dnsmasq.conf').equivalentTo).to.equal(contentOf(was('dnsmasq.conf')));
  });

  it('is sent scripts that never change', () => {
    const folder = join(project, 'resources/compat/scripts');
    const scripts = readdirSync(folder).map((name) => [name, JSON.parse(readFileSync(join(folder, name), 'utf8'))]);
    expect(digestOf(Object.fromEntries(scripts))).to.equal(
      '1a22205b05c4f0154b1ff0130aba11f89d556fb0b502cd8cab2e78f90eb04ae7',
    );
  });
});
