import { expect } from 'chai';
import { caddy, ingress, node } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { everywhere, lives } from './network-support.ts';
import { web } from './web.ts';

const patiently = { timeout: 120_000, interval: 1000 };
const lenient = { reject: false };

describe('Ready', () => {
  let lab, mesh, hub, ace, containers;
  const says = (pattern) =>
    eventually(async () => {
      const { stdout, exitCode } = await mesh.cli('describe', '--check', lenient);
      expect(stdout).to.match(pattern);
      expect(exitCode).to.equal(1);
      return stdout;
    }, patiently);
  const recovered = async () => {
    await eventually(() => mesh.cli('describe', '--check'), patiently).catch(() => mesh.ready());
    expect((await hub.run('curl -fsSk https://web.hub.internal/')).stdout).to.equal('1 on ace');
    expect(await lives(ace)).to.eql(containers);
  };
  const signal = (machine, name, program) => machine.run(`kill -${name} $(pidof ${program})`);
  const pidOf = async (machine, program) => (await machine.run(['pidof', program], lenient)).stdout;

  before(async () => {
    lab = await openLab('ready');
    [hub, ace] = await Promise.all([lab.boot('hub', { base: 'openrc' }), lab.boot('ace', { runtime: 'docker' })]);
    await ace.loadImage('busybox');
    const store = {
      ...node('hub', { endpoint: hub.address, adopted: false }),
      ...node('ace', { endpoint: ace.address, adopted: false }),
      ...ingress('hub'),
      ...caddy,
      'dnsmasq.yaml': everywhere('dnsmasq', 'mesh-resolver'),
      'wireguard.yaml': everywhere('wireguard', 'mesh-overlay'),
      ...web('web', { node: 'ace' }),
    };
    mesh = await startMesh(lab, { store, on: hub });
    await Promise.all([hub, ace].map((machine) => mesh.join(machine)));
    await mesh.ready();
    containers = await lives(ace);
  });
  after(() => lab?.close());

  it('is lost by a proxy, a resolver and a tunnel that freeze, until their hosts have restarted them', async () => {
    // Where the kernel has WireGuard there is no process to freeze.
    const userspace = (await pidOf(hub, 'wireguard-go')) !== '';
    const programs = ['caddy', 'dnsmasq', ...(userspace ? ['wireguard-go'] : [])];
    const all = [hub, ace].flatMap((machine) => programs.map((program) => [machine, program]));
    const pids = () => Promise.all(all.map(([machine, program]) => pidOf(machine, program)));
    const before = await pids();
    await Promise.all(all.map(([machine, program]) => signal(machine, 'STOP', program)));
    await says(/mesh-proxy runs, but does not answer/);
    await eventually(
      async () => (await pids()).forEach((pid, at) => expect(pid.split(/\s+/)).not.to.include(before[at])),
      patiently,
    );
    await recovered();
    expect((await mesh.cli('events')).stdout).to.match(/mesh-resolver runs, but does not answer/);
  });

  it('is lost by a route that a client cannot use, though all on its way is up, and then costs no write', async () => {
    await ace.run([
      'nft',
      'table ip wall { chain in { type filter hook input priority -9; tcp dport 8443 reject; }; }',
    ]);
    await says(/https:\/\/web\.hub\.internal\/healthz fails on hub: .*through the tunnel to the proxy on ace/);
    const written = async () => (await hub.run('find /srv/state/records -newer /run/mark -type f')).stdout;
    await eventually(async () => {
      await hub.run('touch /run/mark; sleep 12');
      expect(await written()).to.equal('');
    }, patiently);
    await ace.run('nft delete table ip wall');
    await recovered();
  });

  it('is lost through a tunnel that is up and carries nothing', async () => {
    await ace.run(['nft', 'table ip wall { chain in { type filter hook input priority -9; udp dport 51820 drop; }; }']);
    await says(/Trouble\n.*ace does not reach hub through the tunnel/);
    await ace.run('nft delete table ip wall');
    await recovered();
  });

  it('is told by a node itself, which sends other commands to the control plane', async () => {
    expect((await ace.run('mesh describe --check')).stdout).to.match(/^Node ace: all is ready[^]*web\/app +Ready/);
    for (const words of ['get nodes', 'logs web', 'wait --all --timeout 0'])
      expect((await ace.run(`cd /root && mesh ${words}`, lenient)).stderr).to.include(
        `control plane is at https://${hub.address}`,
      );
  });

  it('is unknown under a runtime that hangs, which restarts nothing', async () => {
    await signal(ace, 'STOP', 'dockerd');
    await says(/docker on ace has not answered since[^]*web +Unknown/).finally(() => signal(ace, 'CONT', 'dockerd'));
    await recovered();
  });

  it('is unknown on a node that has lost its power', async () => {
    await ace.off();
    const described = await says(/ace has not answered since[^]*web +Unknown/);
    expect(described).to.include('Apps that may be down: web').and.include('Names that may be down: web.hub.internal');
    expect((await mesh.cli('wait', 'assignment/web', '--timeout', '0', lenient)).exitCode).to.equal(1);
    await mesh.cli('wait', '--all', '--skip-disconnected');
    const { items } = JSON.parse((await mesh.cli('doctor', '-o', 'json', lenient)).stdout);
    expect(items.filter(({ status }) => status === 'failed').map(({ layer }) => layer)).to.eql(['link', 'link']);
  });
});
