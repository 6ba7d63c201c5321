import { expect } from 'chai';
import { checkIds } from '../../../resources/checks.ts';
import { backends } from '../../../resources/records/backend.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { resolutions } from '../../../resources/records/network.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { osOf } from '../../support/os.ts';
import { assigned, moduleOf, onlyProblem } from '../../support/modules.ts';

const ace = { 'ace.yaml': resource('Node', 'ace', { endpoint: '203.0.113.1', adopted: false }) };
const resolver = {
  'dnsmasq.yaml': resource('Assignment', 'dnsmasq', { module: 'dnsmasq', nodes: 'all', holds: ['mesh-resolver'] }),
};
const app = (container = {}, more = {}) => ({
  ...moduleOf('app', { containers: { app: { image: 'busybox', ...container } }, ...more }),
  ...assigned('app'),
});
const on = (profile, files) => memoryMesh({ ...ace, ...files }, { profiles: { ace: profile } });
const docker = (more = {}) => ({ runtime: { name: 'docker', version: '26.1', ...more } });
const serversOf = (mesh) =>
  mesh
    .text(mesh.shape('ace', 'file:/etc/mesh/resolver/dnsmasq.conf').content)
    .match(/^(server|resolv-file|no-resolv).*/gm);

describe('a machine as it comes', () => {
  it("follows its own DNS servers unless the Mesh has some, and gives Tailscale's only its own domain", async () => {
    const dns = { upstreams: ['100.100.100.100', '192.0.2.53'], search: ['tail0.ts.net'], resolved: false };
    const mesh = await on({ dns }, resolver);
    const tailnet = 'server=/tail0.ts.net/100.100.100.100';
    expect(serversOf(mesh)).to.eql(['resolv-file=/run/mesh-network/upstreams', 'server=192.0.2.53', tailnet]);
    await mesh.save({ 'mesh.yaml': resource('Mesh', 'home', { upstreams: ['192.0.2.9'] }) });
    expect(serversOf(mesh)).to.eql(['no-resolv', 'server=192.0.2.9', tailnet]);
  });

  it('is not ready once its upstreams fall silent, but is where they never answered', async () => {
    const mesh = await on({}, resolver);
    const found = async (state, output) => {
      mesh.answer = (_node, { id }) => (id === checkIds.standing ? { state, facts: { output } } : undefined);
      await mesh.settle();
      return mesh.ready(resolutions, 'ace');
    };
    expect(await found('ready', 'ok -\nisolated - 192.0.2.53')).to.include({ status: 'True' });
    expect(await found('failed', 'ok -\nupstream - 192.0.2.53')).to.include({ reason: 'UpstreamsSilent' });
  });

  it('starts no container before its runtime has the resolver, also while a reinstall leaves it with none', async () => {
    const mesh = await on({}, app());
    const [before] = mesh.shapes('ace', 'container');
    await mesh.save(resolver);
    await mesh.link('ace', { runtime: undefined });
    expect(mesh.shape('ace', checkIds.dnsGate)).to.be.an('object');
    expect(mesh.shapes('ace', 'container')).to.eql([{ ...before, after: [...(before.after ?? []), checkIds.dnsGate] }]);
  });

  it('publishes port 53 on the addresses that the resolver leaves free, and follows them', async () => {
    const files = app({}, { endpoints: { dns: { container: 'app', port: 53, protocol: 'udp' } } });
    const at = (reach) => assigned('app', { endpoints: { dns: { reach } } });
    const mesh = await on({ addresses: ['192.168.1.5'] }, { ...files, ...at('public') });
    const addresses = () => mesh.shapes('ace', 'container')[0].ports.map(({ address }) => address);
    expect(addresses(), 'with no resolver').to.eql([undefined]);
    await mesh.save(resolver);
    expect(addresses()).to.eql(['192.168.1.5']);
    await mesh.link('ace', { addresses: ['192.168.1.6', '203.0.113.1'] });
    expect(addresses()).to.eql(['192.168.1.6', '203.0.113.1']);
    await mesh.save(at('machine'));
    expect((await onlyProblem(mesh)).message).to.include('resolver has port 53');

    const stub = { port: 53, protocol: 'udp', address: '127.0.0.53', process: 'systemd-resolve', ours: false };
    const resolved = await on({ addresses: ['192.168.1.5'], listening: [stub] }, { ...files, ...at('public') });
    expect(resolved.shapes('ace', 'container')[0].ports[0].address).to.equal('192.168.1.5');
  });

  it('warns of a limit that it cannot enforce, and is ready', async () => {
    const mesh = await on(docker({ unenforced: ['memory', 'pids'] }), app({ memory: '512Mi', cpus: 1 }));
    const warning = () => mesh.record(backends, 'app.ace').conditions.find(({ type }) => type === 'LimitsEnforced');
    expect(mesh.ready(backends, 'app.ace').status).to.equal('True');
    expect(warning().message)
      .to.include('`memory`')
      .and.not.match(/cpu|pids/);
    expect(warning().fix).to.include('cgroup_enable=memory');
    await mesh.link('ace', docker());
    expect(warning()).to.equal(undefined);
  });

  it('stops containers at a poweroff where their runtime would not, with a field only for hosts that know it', async () => {
    const mesh = await on(docker(), app());
    const service = () => mesh.shape('ace', 'service:mesh-shutdown');
    expect(service()).to.equal(undefined);
    await mesh.link('ace', docker({ liveRestore: true }));
    expect(service().run.stopTimeout).to.be.above(600_000);
    await mesh.link('ace', { runtime: { name: 'podman', version: '5.4' }, capability: undefined });
    expect(service().run.stopTimeout).to.equal(undefined);
  });

  it('runs the services that its OS says Podman needs, which for a host of the first release are known', async () => {
    const started = async (os, capability) => {
      const runtime = { name: 'podman', version: '5.4' };
      const mesh = await on({ os, capability, serviceManager: 'openrc', runtime }, app());
      return mesh.shapes('ace', 'service').flatMap(({ name, run }) => (run ? [] : name));
    };
    const alpine = { family: 'alpine', id: 'alpine' };
    expect(await started({ ...alpine, podmanServices: ['fuse'] }, 1)).to.eql(['fuse']);
    expect(await started(alpine, undefined)).to.eql(['cgroups']);
    expect(await started({ family: 'arch', id: 'arch' }, undefined)).to.eql([]);
  });

  it('stays ready where Podman was installed for it, although two controllers then want the same service', async () => {
    const os = { family: 'alpine', id: 'alpine', podmanServices: ['cgroups'] };
    const mesh = await on({ os, serviceManager: 'openrc', runtime: undefined }, { ...app(), ...assigned('runtime') });
    await mesh.link('ace', { runtime: { name: 'podman', version: '5.4' } });
    expect(mesh.value(declarations, 'ace').conflicts).to.eql([]);
    expect(mesh.ready(backends, 'app.ace').status).to.equal('True');
  });

  it('installs buildx only for a Dockerfile that needs it', async () => {
    const built = (dockerfile) => ({
      ...moduleOf('app', { containers: { app: { build: 'app' } } }, { 'images/app/Dockerfile': dockerfile }),
      ...assigned('app'),
    });
    const mesh = await on(docker({ missingBuildx: 'docker-buildx' }), built('FROM busybox\nRUN ls --link\n'));
    expect(mesh.shapes('ace', 'package')).to.eql([]);
    for (const line of [
      'RUN --mount=type=cache,target=/c ls',
      'COPY --from=a --chmod=755 a b',
      'RUN <<END',
      'ARG TARGETARCH',
    ]) {
      await mesh.save(built(`FROM busybox\n${line}\n`));
      expect(
        mesh.shapes('ace', 'package').map(({ name }) => name),
        line,
      ).to.eql(['docker-buildx']);
    }
    const before = mesh.shapes('ace', 'action');
    await mesh.link('ace', docker());
    expect(mesh.shapes('ace', 'action'), 'once it is there').to.eql(before);
  });

  it("installs Docker's command on Raspberry Pi OS, also through a host of the first release", async () => {
    const runtime = { 'runtime.yaml': resource('Assignment', 'runtime', { module: 'runtime', nodes: 'all' }) };
    const release = { id: 'raspbian', version: '13' };
    const profiles = [
      { os: await osOf('debian', release) },
      { os: { family: 'debian', ...release }, capability: undefined },
    ];
    for (const profile of profiles) {
      const mesh = await on({ ...profile, runtime: undefined }, runtime);
      expect(mesh.shapes('ace', 'package').map(({ name }) => name)).to.have.members(['docker.io', 'docker-cli']);
    }
  });
});
