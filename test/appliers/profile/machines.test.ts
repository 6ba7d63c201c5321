import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { enforceable, lacksLimit, unenforcedLimits } from '../../../appliers/container/cgroups.ts';
import { ownDns, shareUpstreams } from '../../../appliers/profile/dns.ts';
import { obstaclesOf } from '../../../appliers/profile/obstacles.ts';
import { eventually } from '../../support/eventually.ts';
import { scratch } from '../../support/folder.ts';
import { useHosts } from '../portable/real-host.ts';

describe("a machine's own DNS", () => {
  const start = useHosts();
  const ours = 'nameserver 127.0.0.1\nnameserver 192.0.2.1\n';
  const shape = { id: 'file:/etc/resolv.conf', type: 'file', path: '/etc/resolv.conf', form: 'whole', content: ours };

  it('is what DHCP wrote last, and not what it wrote while the link was down', async () => {
    const host = start({ 'etc/resolv.conf': 'nameserver 192.0.2.1\n' });
    await host.declare(shape);
    for (const text of ['nameserver 192.0.2.2\nsearch lan\n', '# No link.\n', `${ours}options ndots:2\n`]) {
      writeFileSync(host.path('etc/resolv.conf'), text);
      await eventually(() => expect(readFileSync(host.path('etc/resolv.conf'), 'utf8')).to.equal(ours));
      expect(ownDns(host)).to.eql({ upstreams: ['192.0.2.2'], search: ['lan'], resolved: false });
    }
  });

  it("reaches the resolver without Tailscale's, which would ask it back", () => {
    const root = scratch({
      'etc/resolv.conf': 'nameserver 100.100.100.100\n',
      'etc/resolv.pre-tailscale-backup.conf': ours,
      'run/mesh-network/upstreams': '',
    });
    shareUpstreams(root, ownDns({ root, stateFolder: scratch() }));
    expect(readFileSync(`${root}/run/mesh-network/upstreams`, 'utf8')).to.equal('nameserver 192.0.2.1\n');
  });
});

describe('limits', () => {
  const without = scratch({ 'cgroup.controllers': 'cpuset cpu io pids\n' });
  const whole = scratch({ 'cgroup.controllers': 'cpuset cpu io memory pids\n' });

  it('are unenforced where a controller is missing, under either version of cgroups', () => {
    const legacy = scratch({ 'devices/tasks': '', 'memory/memory.limit_in_bytes': '', 'cpu/cpu.shares': '' });
    expect([without, whole, legacy, scratch()].map(unenforcedLimits)).to.eql([
      ['memory'],
      [],
      ['cpus', 'cpuset', 'pids'],
      [],
    ]);
  });

  it('are left out of a container, which is made again once they can be enforced', () => {
    const options = enforceable(['memory', 'pids'], ['--memory=1', '--memory-swap=2', '--cpus=1']);
    expect(options).to.eql(['--cpus=1', '--label=mesh.unenforced=memory']);
    const labels = { 'mesh.unenforced': 'memory' };
    expect([lacksLimit(labels, without), lacksLimit(labels, whole), lacksLimit({}, whole)]).to.eql([
      false,
      true,
      false,
    ]);
  });
});

describe('what stands in the way of a join', () => {
  const policy = (stdout) => async () => ({ code: 0, stdout, stderr: '', missing: false, timedOut: false });
  const messages = async (os, files, stdout = '') =>
    (await obstaclesOf({ os }, scratch(files), policy(stdout))).map(({ message }) => message).join();
  const ubuntu = (version) => ({ family: 'debian', id: 'ubuntu', version });

  it('is a missing Caddy package, and not an index that was never fetched', async () => {
    const index = { 'var/lib/apt/lists/mirror_main_binary-amd64_Packages': '' };
    expect(await messages(ubuntu('22.04'), {})).to.include('no `caddy` package');
    expect(await messages(ubuntu('24.04'), index)).to.include('no `caddy` package');
    expect(await messages(ubuntu('24.04'), {})).to.equal('');
    expect(await messages(ubuntu('22.04'), index, 'caddy:\n  Installed: (none)\n  Candidate: 2.10.0\n')).to.equal('');
  });

  it('is a Podman that is too old', async () => {
    const found = (version) => obstaclesOf({ os: { id: 'arch' }, runtime: { name: 'podman', version } }, scratch());
    expect([(await found('4.3.1')).length, (await found('4.9.3')).length]).to.eql([1, 0]);
  });

  it('is an Alpine without its community repository', async () => {
    const alpine = { family: 'alpine', id: 'alpine' };
    const repositories = (mark) => ({ 'etc/apk/repositories': `/media/v3.22/main\n${mark}/media/v3.22/community\n` });
    for (const mark of ['#', '@edge ']) expect(await messages(alpine, repositories(mark))).to.include('`community`');
    expect(await messages(alpine, repositories(''))).to.equal('');
  });
});
