import { X509Certificate } from 'node:crypto';
import { expect } from 'chai';
import { DAY } from '../../../resources/certificates.ts';
import { authorities, certificates, issuances, trusts } from '../../../resources/records/authority.ts';
import { proxies } from '../../../resources/records/proxy.ts';
import { upstreams } from '../../../resources/records/upstream.ts';
import { fakeProfile } from '../../../runtime/plane/reconcile/fake-host.ts';
import { memoryMesh } from '../../support/memory-mesh.ts';
import { app, assignment, configOf, node, onWebNodes, threeNodes } from './stores.ts';

const edge = node('ace', { endpoint: '203.0.113.2', publicDomain: 'example.org', ingress: { mode: 'edge' } });
const listener = (port) => ({ port, protocol: 'tcp', address: '0.0.0.0', process: 'nginx', ours: false });
const portsOf = (mesh, on) => mesh.value(proxies, on).ports.map(({ port }) => port);
const acmeNames = (mesh, on) =>
  configOf(mesh, on).apps.tls.automation?.policies.flatMap(({ subjects }) => subjects) ?? [];

describe('the proxy', () => {
  it('binds only its relay port on a relay, and 80 and 443 once that is an edge', async () => {
    const mesh = await memoryMesh({
      ...threeNodes,
      ...app('web', { node: 'ace', reach: 'public' }),
      ...app('blog', { node: 'bee', reach: 'public' }),
    });
    expect(['hub', 'ace'].map((on) => portsOf(mesh, on))).to.eql([[80, 443], [8443]]);
    expect(acmeNames(mesh, 'hub')).to.eql(['blog.example.org', 'web.example.org']);
    await mesh.save(edge);
    expect(portsOf(mesh, 'ace')).to.eql([80, 443]);
    expect(['hub', 'ace', 'bee'].map((on) => acmeNames(mesh, on))).to.eql([
      ['blog.example.org'],
      ['web.example.org'],
      [],
    ]);
  });

  it('refuses just the routes that need a port that is taken, until it is free', async () => {
    const files = { ...threeNodes, ...edge, ...app('web', { node: 'ace' }), ...app('blog', { node: 'bee' }) };
    const mesh = await memoryMesh(files, {
      profiles: { ace: { listening: [listener(443)] }, bee: { listening: [listener(443)] } },
    });
    expect(mesh.ready(upstreams, 'web.ace.http')).to.include({
      reason: 'PortTaken',
      message: 'the proxy on ace needs port 443, which nginx has',
    });
    expect(configOf(mesh, 'ace').apps.http.servers).to.eql({});
    expect(mesh.ready(upstreams, 'blog.bee.http').reason).to.equal('Serving');
    await mesh.link('ace', { listening: [] });
    expect(mesh.ready(upstreams, 'web.ace.http').reason).to.equal('Serving');
  });

  it('does without port 80, and gives up no port that it has', async () => {
    const mesh = await memoryMesh(
      { ...threeNodes, ...app('web', { node: 'hub' }) },
      { profiles: { hub: { listening: [listener(80)] } } },
    );
    expect(portsOf(mesh, 'hub')).to.eql([443]);
    await mesh.link('hub', { listening: [listener(80), listener(443)] });
    expect(portsOf(mesh, 'hub')).to.eql([443]);
  });

  it('keeps its config through a rollout and a restart of the controllers', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', onWebNodes) });
    const revisions = () => ['hub', 'ace', 'bee'].map((on) => mesh.value(proxies, on).revision);
    const before = revisions();
    await mesh.save(app('web', { ...onWebNodes, version: '2' }));
    await mesh.restart();
    expect(revisions()).to.eql(before);
  });

  it('counts a route as served only once Caddy has loaded it, and the others all along', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace' }) });
    mesh.answer = (on, { id }) =>
      on === 'hub' && id === 'action:proxy/load' ? { state: 'failed', message: 'no' } : undefined;
    await mesh.save(app('blog', { node: 'bee' }));
    expect(mesh.record(proxies, 'hub').state).to.equal('failing');
    expect(mesh.ready(upstreams, 'blog.bee.http')).to.deep.include({
      status: 'False',
      waitsFor: { type: 'proxy', key: 'hub' },
    });
    expect(mesh.ready(upstreams, 'web.ace.http').status).to.equal('True');
  });

  it("writes a health check's path so that Caddy finds no placeholder in it", async () => {
    const container = { health: { http: '/{env.HOME}?{file./etc/shadow}', port: 80 } };
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { ...onWebNodes, container }) });
    expect(JSON.stringify(configOf(mesh, 'ace'))).to.include('"/%7Benv.HOME%7D?%7Bfile./etc/shadow%7D"');
  });

  it("does not take the machine's other networks for its containers'", async () => {
    const networks = [
      { range: '10.208.0.0/13', interface: 'eth1' },
      { range: '172.17.0.0/16', interface: 'docker0' },
    ];
    const mesh = await memoryMesh(
      { ...threeNodes, ...app('web', { node: 'hub' }) },
      { profiles: { hub: { networks } } },
    );
    expect(configOf(mesh, 'hub').apps.http.servers.https.routes[0].match[0].remote_ip.ranges).to.have.members([
      '127.0.0.0/8',
      '::1',
      '10.216.0.0/13',
      '172.17.0.0/16',
      '203.0.113.1',
      '203.0.113.2',
      '203.0.113.3',
    ]);
  });

  it('reports why a public name has no certificate, without holding the route up', async () => {
    const output = '{"level":"error","identifier":"web.example.org","error":"no valid A records"}';
    const answer = (_on, { id }) => (id.includes('proxy/certificate') ? { facts: { output } } : undefined);
    const mesh = await memoryMesh({ ...threeNodes, ...app('web', { node: 'ace', reach: 'public' }) }, { answer });
    const [ready, certified] = mesh.record(upstreams, 'web.ace.http').conditions;
    expect(ready.status).to.equal('True');
    expect(certified).to.deep.include({ type: 'Certified', reason: 'AcmeFailed', detail: ['no valid A records'] });
    expect(certified.fix).to.include('web.example.org A 203.0.113.1');
    expect(mesh.value(issuances, 'hub.web.example.org').expires).to.equal(undefined);
  });
});

describe("the mesh's authority", () => {
  it("certifies a node's own key for every label below its name, once", async () => {
    const mesh = await memoryMesh(threeNodes);
    const { internal } = mesh.value(certificates, 'hub');
    const leaf = new X509Certificate(internal.pem);
    expect(leaf.verify(new X509Certificate(mesh.value(authorities, 'mesh').root).publicKey)).to.equal(true);
    expect(leaf.publicKey.export({ type: 'spki', format: 'pem' })).to.equal(fakeProfile('hub').keys.tls);
    expect([leaf.checkHost('web.hub.internal'), leaf.checkHost('web.ace.internal')]).to.eql([
      '*.hub.internal',
      undefined,
    ]);
    await mesh.save(app('web', { node: 'ace' }));
    await mesh.restart();
    expect(mesh.value(certificates, 'hub').internal).to.eql(internal);
  });

  it('renews with a year to spare, and leaves the pins as they are', async () => {
    const mesh = await memoryMesh(threeNodes);
    const [before, { revision }] = [mesh.value(certificates, 'hub'), mesh.value(proxies, 'hub')];
    await mesh.pass(364 * DAY);
    expect(mesh.value(certificates, 'hub')).to.eql(before);
    await mesh.pass(2 * DAY);
    expect(mesh.value(certificates, 'hub').internal.expires).to.be.above(before.internal.expires + 365 * DAY);
    expect(mesh.value(certificates, 'hub').relay).to.eql(before.relay);
    expect(mesh.value(proxies, 'hub').revision).not.to.equal(revision);
  });

  it('is anchored where its module is assigned, for as long as it is', async () => {
    const mesh = await memoryMesh({ ...threeNodes, ...assignment('trust', { module: 'authority', node: 'ace' }) });
    expect(mesh.shape('ace', 'file:/etc/mesh/root.crt').content).to.equal(mesh.value(authorities, 'mesh').root);
    expect(mesh.ready(trusts, 'trust.ace').status).to.equal('True');
    expect(mesh.shape('bee', 'action:authority/anchor')).to.equal(undefined);
    await mesh.save({ 'trust.yaml': null });
    expect(mesh.shape('ace', 'action:authority/anchor')).to.equal(undefined);
  });
});
