import { expect } from 'chai';
import { obstaclesOf } from '../../../appliers/profile/obstacles.ts';
import { detectSystem } from '../../../appliers/system.ts';
import { instances } from '../../../resources/records/instance.ts';
import { busyOf } from '../../../runtime/host/membership.ts';
import { scratch } from '../../support/folder.ts';
import { memoryMesh, resource } from '../../support/memory-mesh.ts';
import { osOf } from '../../support/os.ts';

describe('Fedora and its kin', () => {
  const releases = {
    fedora: 'ID=fedora',
    rhel: 'ID="rhel"\nID_LIKE="fedora"',
    centos: 'ID="centos"\nID_LIKE="rhel fedora"',
    rocky: 'ID="rocky"\nID_LIKE="rhel centos fedora"',
    almalinux: 'ID="almalinux"\nID_LIKE="rhel centos fedora"',
    ol: 'ID="ol"\nID_LIKE="fedora"',
  };

  it('are known by os-release', async () => {
    for (const [id, release] of Object.entries(releases)) {
      expect((await detectSystem(scratch({ 'etc/os-release': release }))).os).to.include({ family: 'fedora', id });
    }
  });

  it('say that SELinux is on, and only then', async () => {
    const notes = async (files) => (await detectSystem(scratch({ 'etc/os-release': 'ID=fedora', ...files }))).os.notes;
    expect((await notes({ 'sys/fs/selinux/enforce': '1' })).join(' ')).to.contain('not tested under SELinux');
    expect(await notes({})).to.equal(undefined);
  });

  it('are told before they join what they lack', async () => {
    const said = async (id, version, { offered = '', files = { 'usr/bin/dnf': '' } } = {}) => {
      const runner = async ([program]) => ({ code: program === 'dnf' ? 0 : 1, stdout: offered, stderr: '' });
      const found = await obstaclesOf({ os: { family: 'fedora', id, version } }, scratch(files), runner);
      return found.map(({ message, fix }) => `${message} ${fix}`).join('\n');
    };
    const offered = 'caddy-0:2.6.4-2.el9.x86_64';
    expect([await said('fedora', '43'), await said('rocky', '9.6', { offered })]).to.eql(['', '']);
    expect(await said('rocky', '9.6')).to.match(/no `caddy` package.*epel-release/);
    expect(await said('rocky', '8.10', { offered })).to.contain('no WireGuard');
    expect(await said('centos', '7', { files: {} })).to.contain('has no dnf');
    expect(await said('fedora', '43', { files: { 'run/ostree-booted': '' } })).to.contain('boots from an image');
  });

  const assign = (name, module, more = {}) => resource('Assignment', name, { module, node: 'ace', ...more });
  const meshOf = (files, profile) =>
    memoryMesh({ 'ace.yaml': resource('Node', 'ace'), ...files }, { profiles: { ace: profile } });
  const installed = (mesh) => mesh.shapes('ace', 'package').map(({ name }) => name);

  it("get their own packages for the built-in modules, and for a module's `fedora`", async () => {
    const files = {
      'runtime.yaml': assign('runtime', 'runtime'),
      'wireguard.yaml': assign('wireguard', 'wireguard', { holds: ['mesh-overlay'] }),
      'tools.yaml': assign('tools', { packages: [{ fedora: 'bind-utils' }, { debian: 'apt-file', fedora: 'none' }] }),
    };
    const mesh = await meshOf(files, { os: await osOf('fedora'), runtime: undefined });
    const tunnel = ['wireguard-tools', 'iproute', 'nftables', 'iputils'];
    expect(installed(mesh)).to.have.members(['podman', 'aardvark-dns', 'bind-utils', ...tunnel]);
    await mesh.save({ 'tools.yaml': assign('tools', { packages: [{ debian: 'dnsutils' }] }) });
    expect(mesh.ready(instances, 'tools.ace').fix).to.contain('`fedora: NAME`');
  });

  it('keep what they ran as partial hosts, before and after their host is upgraded', async () => {
    const files = {
      'runtime.yaml': assign('runtime', 'runtime'),
      'motd/module.yaml': resource('Module', 'motd'),
      'motd/files/etc/motd': 'hello\n',
      'motd.yaml': assign('motd', 'motd'),
    };
    files['filter.yaml'] = resource('Assignment', 'filter', {
      module: 'nftables',
      nodes: 'all',
      holds: ['mesh-filter'],
    });
    const runtime = { name: 'podman', version: '5.4.0' };
    const partial = { os: { id: 'fedora' }, shapes: ['file', 'directory', 'action'], runtime };
    const mesh = await meshOf(files, partial);
    const before = mesh.shapes('ace');
    expect(before.map(({ id }) => id)).to.include('file:/etc/motd');
    expect(mesh.ready(instances, 'runtime.ace').reason).to.equal('Admitted');
    const os = await osOf('fedora');
    await mesh.link('ace', {
      os,
      busy: busyOf({ busy: [] }, os),
      shapes: [...partial.shapes, 'package', 'service', 'container'],
    });
    expect(mesh.ready(instances, 'filter.ace').reason).to.equal('Held');
    const contents = (shapes) => shapes.map(({ yields: _, digest: __, ...shape }) => shape);
    expect(contents(mesh.shapes('ace'))).to.include.deep.members(contents(before));
    expect([mesh.declaration('ace').removals, installed(mesh)]).to.eql([[], []]);
  });
});
