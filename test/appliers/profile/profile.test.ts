import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect } from 'chai';
import { busyWith } from '../../../appliers/profile/busy.ts';
import { ownDns } from '../../../appliers/profile/dns.ts';
import { networksInUse } from '../../../appliers/profile/networks.ts';
import { addressOf } from '../../../appliers/profile/proc.ts';
import { Prober } from '../../../appliers/profile/prober.ts';
import { sshPorts } from '../../../appliers/profile/ssh.ts';
import { scratch } from '../../support/folder.ts';
import { useHosts } from '../portable/real-host.ts';

describe('the profile', () => {
  const start = useHosts();

  it('names a listener and its process, and asks whose it is only once', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address();
    const asked = [];
    const isOurs = async (listener) => listener.port === port && asked.push(listener.pid) > 0;
    const probes = { runtime: async () => undefined, ownership: async () => ({ foreignContainers: [], isOurs }) };
    const prober = new Prober({ root: '', stateFolder: scratch() }, probes);
    const mine = async () => (await prober.probe()).listening.find((listener) => listener.port === port);
    expect(await mine())
      .to.include({ protocol: 'tcp', address: '127.0.0.1', ours: true })
      .and.have.property('process');
    await mine();
    server.close();
    expect([asked, await mine()]).to.eql([[process.pid], undefined]);
  });

  it("reads the kernel's addresses and routes, without our own links", () => {
    expect(['00000000000000000000000001000000', '0000000000000000FFFF00000100007F'].map(addressOf)).to.eql([
      '::1',
      '127.0.0.1',
    ]);
    const route = (link, destination, mask) => `${link}\t${destination}\t00000000\t0001\t0\t0\t0\t${mask}\t0\t0\t0`;
    const table = [
      'Iface',
      route('eth0', '00000000', '00000000'),
      route('eth0', '0001A8C0', '00FFFFFF'),
      route('mesh0', '0000630A', '0000FFFF'),
    ];
    expect(networksInUse(table.join('\n'))).to.eql([{ range: '192.168.1.0/24', interface: 'eth0' }]);
  });

  it("gives the machine's own DNS after we have replaced it", async () => {
    const host = start({
      'etc/.keep': '',
      'run/systemd/resolve/stub-resolv.conf': 'nameserver 127.0.0.53\n',
      'run/systemd/resolve/resolv.conf': '# nameserver 1.1.1.1\nnameserver 192.0.2.1\nsearch lan\n',
    });
    symlinkSync('../run/systemd/resolve/stub-resolv.conf', host.path('etc/resolv.conf'));
    const own = { upstreams: ['192.0.2.1'], search: ['lan'], resolved: true };
    expect(ownDns(host)).to.eql(own);
    await host.declare({
      id: 'file:/etc/resolv.conf',
      type: 'file',
      path: '/etc/resolv.conf',
      form: 'whole',
      content: 'nameserver 127.0.0.1\n',
    });
    expect(ownDns(host)).to.eql(own);
  });

  it('finds the ports of an SSH server that is not running', () => {
    expect(sshPorts(scratch(), [])).to.eql([22]);
    expect(
      sshPorts(scratch({ 'etc/ssh/sshd_config': '#Port 22\n', 'etc/ssh/sshd_config.d/a.conf': 'Port 2222\n' }), []),
    ).to.eql([2222]);
  });

  it('finds the ports on which systemd listens for an SSH server', () => {
    const stock = {
      'usr/lib/systemd/system/ssh.socket': '[Socket]\nListenStream=22\n',
      'etc/systemd/system/ssh.socket.d/port.conf':
        '[Socket]\nListenStream=\nListenStream=2222\nListenStream=[::]:2223\nListenStream=127.0.0.1:2224\n',
    };
    const enabled = { ...stock, 'etc/systemd/system/sockets.target.wants/ssh.socket': '' };
    expect(sshPorts(scratch(stock), []), 'not enabled').to.eql([22]);
    expect(sshPorts(scratch(enabled), [])).to.eql([2222, 2223]);
    const ownName = {
      'etc/systemd/system/door.socket': '[Socket]\nListenStream=0.0.0.0:8022\nAccept=yes\n',
      'etc/systemd/system/door@.service': '[Service]\nExecStart=-/usr/sbin/sshd -i\n',
      'etc/systemd/system/web.socket': '[Socket]\nListenStream=8080\n',
      'run/systemd/units/invocation:door.socket': '',
      'run/systemd/units/invocation:web.socket': '',
      'run/systemd/units/invocation:ssh.service': '',
    };
    expect(sshPorts(scratch(ownName), [])).to.eql([22, 8022]);
  });

  it("follows what sshd's configuration includes", () => {
    const files = { 'etc/ssh/sshd_config': 'Include /srv/ssh/* sshd_config\n', 'srv/ssh/port': 'Port 2200\n' };
    expect(sshPorts(scratch(files), [])).to.eql([2200]);
  });

  it('calls a machine busy for its servers and containers, and not for what every system runs', () => {
    const listener = (port, process, address = '0.0.0.0') => ({ port, process, address, protocol: 'tcp', ours: false });
    const listening = [
      listener(22, 'sshd'),
      listener(53, 'systemd-resolve', '127.0.0.53'),
      listener(25, 'exim4', '::1'),
      listener(7443, 'node'),
    ];
    const bare = { listening, sshPorts: [22], containers: [], linkPort: 7443, firewall: false };
    expect(busyWith(bare)).to.eql([]);
    expect(
      busyWith({ ...bare, listening: [listener(80, 'nginx'), listener(443, 'nginx')], containers: ['db'] }),
    ).to.eql(['nginx listens on ports 80, 443', 'it has containers of its own: db']);
  });
});
