import { expect } from 'chai';
import { openLab } from './lab.ts';
import { dnfRepository } from './packages.ts';
import { lineIn, release } from './release.ts';

const slow = { timeout: 280_000 };

// The root is Debian's, which lacks this program. The stand-in shows only that Fedora's folders are the ones used.
const updateTrust = `#!/bin/sh
mkdir -p /etc/pki/ca-trust/extracted/pem
find /etc/pki/ca-trust/source/anchors -type f -exec cat {} + >/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem
`;

describe('a mesh of Fedora and its kin', () => {
  let lab, built, hub, other;
  const mesh = (words) => hub.run(`cd /srv/mesh && mesh ${words}`, slow);
  const installed = async (machine) => (await machine.run(`rpm -qa --qf '%{NAME}\\n'`)).stdout.split('\n');
  const packages = ['wireguard-tools', 'iproute', 'nftables', 'iputils', 'dnsmasq', 'ca-certificates'];

  before(async () => {
    [lab, built] = await Promise.all([openLab('fedora'), release()]);
    const disk = { node: false, os: 'fedora', runtime: 'podman' };
    [hub, other] = await Promise.all([lab.boot('hub', disk), lab.boot('other', disk)]);
    // The lab has these programs from Debian, so dnf only needs to know their names.
    const known = (name, more = {}) => ({ name, files: { [`usr/share/${name}.lab`]: '' }, ...more });
    const base = [known('glibc', { version: '2.34', provides: ['/bin/sh'] }), known('libstdc++'), known('util-linux')];
    await Promise.all([
      dnfRepository(hub, [...base, ...[...packages, 'caddy'].map((name) => known(name))]),
      dnfRepository(
        other,
        packages.map((name) => known(name)),
      ),
      ...[hub, other].map((machine) => machine.write('/usr/bin/update-ca-trust', updateTrust)),
    ]);
  });

  after(() => lab?.close());

  it('installs the .rpm with dnf, and becomes the first node with its own package names', async () => {
    await hub.copy(built('.rpm'), '/tmp/meshwright.rpm');
    await hub.run(
      'rpm --checksig /tmp/meshwright.rpm && dnf -y install /tmp/meshwright.rpm && rpm -V meshwright',
      slow,
    );
    await hub.run('mesh init --raise --packed --store /srv/mesh', slow);
    expect(await installed(hub)).to.include.members([...packages, 'caddy', 'util-linux']);
    await hub.run('grep -q CERTIFICATE /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem');
  });

  it('joins another with the pasted line, once it has been told that Caddy is in EPEL', async () => {
    await hub.write('/srv/mesh/other.yaml', 'apiVersion: mesh/v1\nkind: Node\nmetadata: {name: other}\n');
    const line = lineIn(await mesh('token create other'));
    const { exitCode, stderr } = await other.run(line, { ...slow, reject: false });
    expect([exitCode, stderr.includes('epel-release')], stderr).to.eql([1, true]);
    await dnfRepository(other, [{ name: 'caddy', files: { 'usr/share/caddy.lab': '' } }]);
    await other.run(line, slow);
    await mesh('wait --all --timeout 240s');
    expect(await installed(other)).to.include.members(packages);
    await other.run('ping -c 1 -w 20 hub.internal');
  });
});
