import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { type Lab, type Machine, openLab } from './lab.ts';
import { type Mesh, startMesh } from './mesh.ts';
import { byHand, conditionsOf, everywhere, lives } from './network-support.ts';

const patiently = { timeout: 120_000, interval: 500 };
const DAEMON_JSON = '/etc/docker/daemon.json';

describe('names on real machines', () => {
  let lab: Lab, mesh: Mesh;
  /** Docker with a container of its own; Podman behind systemd-resolved. */
  let dock: Machine, pod: Machine;
  let resolvConf: string;

  const node = (machine: Machine) => resource('Node', machine.name, { endpoint: machine.address, adopted: false });
  const settings = (more = {}) => resource('Mesh', 'lab', { link: 'https://control.example.test:7443', ...more });
  const doctor = (name: string) => mesh.cli('doctor', name, { reject: false });
  const until = (name: string, type: string, expected) =>
    eventually(async () => {
      const condition = (await conditionsOf(mesh, name))[type];
      expect(condition, type).to.include(expected);
      return condition;
    }, patiently);

  before(async () => {
    lab = await openLab('names');
    let control: Machine;
    [control, dock, pod] = await Promise.all([
      lab.boot('control'),
      lab.boot('dock', { runtime: 'docker' }),
      lab.boot('pod', { runtime: 'podman', resolved: true }),
    ]);
    // The world's DNS, which alone knows where the control plane is.
    const records = [
      `--host-record=control.example.test,${control.address}`,
      '--address=/shop.example.test/192.0.2.80',
    ];
    control.spawn(['dnsmasq', '-k', '--no-resolv', '--no-hosts', '--local=/test/', ...records]);
    resolvConf = `# The operator's own.\nnameserver ${control.address}\n`;
    await Promise.all([
      dock.loadImage('busybox'),
      pod.loadImage('busybox'),
      dock.write('/etc/resolv.conf', resolvConf),
      pod.run(
        `sed -i 's/^DNS=.*/DNS=${control.address}/' /etc/systemd/resolved.conf.d/lab.conf &&
        systemctl restart systemd-resolved`,
      ),
    ]);
    await Promise.all([dock, pod].map((machine) => machine.run([machine.runtime, 'network', 'create', 'theirs'])));
    await dock.run('docker run -d --name old --network theirs busybox sleep 9999');
    await dock.write(DAEMON_JSON, '{"log-level": "warn",\n');
    dock.spawn(['dnsmasq', '-k', '--no-resolv', '--pid-file=/run/rival.pid']);

    const store = { 'mesh.yaml': settings(), 'dock.yaml': node(dock), 'pod.yaml': node(pod) };
    mesh = await startMesh(lab, {
      on: control,
      store: { ...store, 'dnsmasq.yaml': everywhere('dnsmasq', 'mesh-resolver') },
    });
    await Promise.all([mesh.join(dock), mesh.join(pod)]);
  });

  after(() => lab.close());

  it("names what has port 53, and leaves the machine's DNS alone", async () => {
    const { message } = await until('dock', 'ResolverReady', { status: 'False', reason: 'PortTaken' });
    expect(message).to.include('dnsmasq');
    expect(await dock.read('/etc/resolv.conf')).to.equal(resolvConf);
    await dock.run('kill "$(cat /run/rival.pid)" && systemctl restart mesh-host');
  });

  it('names a daemon.json that cannot be parsed, and leaves it as it is', async () => {
    await eventually(async () => {
      expect((await conditionsOf(mesh, 'dock')).ResolverReady.message).to.match(/daemon\.json.*JSON/);
    }, patiently);
    expect(await dock.read(DAEMON_JSON)).to.equal('{"log-level": "warn",\n');
    await dock.run('getent hosts shop.example.test');
    await dock.write(DAEMON_JSON, '{"log-level": "warn"}\n');
  });

  it('says that Docker is owed a restart, until a new container really gets the resolver', async () => {
    const before = await lives(dock);
    const { fix } = await until('dock', 'RuntimeTold', { status: 'False', reason: 'RestartOwed' });
    expect(JSON.parse(await dock.read(DAEMON_JSON))).to.deep.equal({
      'log-level': 'warn',
      dns: ['10.99.0.1'],
      'live-restore': true,
    });
    expect(await doctor('dock'))
      .to.include({ exitCode: 1 })
      .and.have.property('stdout')
      .that.includes('[runtime]');

    await dock.run(/`(.*?)`/.exec(fix)![1]!);
    await until('dock', 'RuntimeTold', { status: 'True' });
    expect(await lives(dock)).to.deep.equal(before);
    await mesh.ready();
  });

  it('resolves for containers started by hand, on either runtime and any network', async () => {
    const cases: [Machine, string, Machine][] = [
      [dock, 'bridge', pod],
      [dock, 'theirs', pod],
      [pod, 'podman', dock],
      [pod, 'theirs', dock],
    ];
    for (const [machine, network, { name, address }] of cases) {
      const names = [`${name}.internal`, `any.thing.${name}.internal`, 'shop.example.test'];
      const { stdout } = await byHand(
        machine,
        network,
        `for name in ${names.join(' ')}; do nslookup -type=a $name.; done; cat /etc/hosts`,
      );
      expect(stdout.match(/(?<=^Address: )[\d.]+$/gm), `${machine.name} ${network}`).to.deep.equal([
        address,
        address,
        '192.0.2.80',
      ]);
      expect(stdout).not.to.match(/^[\d.]+\s.*(dock|pod)\.internal/m);
    }
  });

  it('answers AAAA with an empty answer, and takes no domain below a bare name', async () => {
    for (const name of ['pod.internal', 'any.pod.internal', 'pod']) {
      expect((await dock.run(`dig ${name}. AAAA`)).stdout, name)
        .to.include('status: NOERROR')
        .and.include('ANSWER: 0');
    }
    expect((await dock.run('dig +short pod. A')).stdout).to.equal(pod.address);
    expect((await dock.run('dig +short other.pod. A')).stdout).not.to.include(pod.address);
  });

  it('leaves systemd-resolved in charge, and has it send the names of the mesh to us', async () => {
    expect((await pod.run('readlink /etc/resolv.conf')).stdout).to.include('stub-resolv.conf');
    await pod.run('systemctl restart systemd-resolved');
    expect((await pod.run('getent hosts any.dock.internal')).stdout).to.include(dock.address);
    expect((await pod.run('getent hosts shop.example.test')).stdout).to.include('192.0.2.80');
  });

  it("does not answer at the machine's own address", async () => {
    const { failed } = await mesh.machine.run(`dig +time=1 +tries=1 @${dock.address} pod.internal`, { reject: false });
    expect(failed).to.equal(true);
  });

  it('catches a filter that drops the query, and a resolver that answers by interface', async () => {
    // One fault on each machine, so that the two waits for the standing check overlap.
    await dock.run('iptables -I INPUT -i docker0 -p udp --dport 53 -j DROP');
    const byInterface = `#!/bin/sh
      sed 's/^listen-address=.*/interface=meshdns/' /etc/mesh/resolver/dnsmasq.conf >/run/other.conf
      exec /usr/sbin/dnsmasq -k -C /run/other.conf`;
    await pod.write('/usr/local/sbin/dnsmasq', byInterface);
    await pod.run('systemctl restart mesh-resolver');

    const filtered = await until('dock', 'Resolves', { status: 'False', reason: 'QueryFiltered' });
    expect(filtered.message).to.include('the default network');
    await until('pod', 'Resolves', { status: 'False', reason: 'AnswersByInterface' });
    expect((await mesh.cli('describe', 'node', 'pod')).stdout).to.include('answers by interface');

    await dock.run('iptables -D INPUT -i docker0 -p udp --dport 53 -j DROP');
    await pod.run('rm /usr/local/sbin/dnsmasq && systemctl restart mesh-resolver');
    await mesh.ready();
  });

  it('undoes upstreams that cannot find the control plane', async () => {
    await mesh.save({ 'mesh.yaml': settings({ upstreams: ['198.18.0.1'] }) });
    await eventually(async () => {
      expect((await conditionsOf(mesh, 'dock')).ResolverReady.message).to.include(
        'no longer finds control.example.test',
      );
    }, patiently);
    expect((await dock.run('dig +short @127.0.0.1 shop.example.test')).stdout).to.equal('192.0.2.80');
    await mesh.save({ 'mesh.yaml': settings() });
    await mesh.ready();
  });

  it("puts each machine's resolver back on removal", async () => {
    await dock.run('docker rm -f old');
    await mesh.save({ 'dnsmasq.yaml': null });
    await mesh.deleted('assignment/dnsmasq');
    await mesh.ready();
    await eventually(async () => {
      for (const machine of [dock, pod]) await machine.run('test ! -e /sys/class/net/meshdns && ! pidof dnsmasq');
    }, patiently);
    expect(await dock.read('/etc/resolv.conf')).to.equal(resolvConf);
    expect(JSON.parse(await dock.read(DAEMON_JSON))).to.deep.equal({ 'log-level': 'warn' });
    for (const [machine, network] of [
      [dock, 'bridge'],
      [pod, 'podman'],
    ] as const) {
      expect((await byHand(machine, network, 'nslookup -type=a shop.example.test.')).stdout).to.include('192.0.2.80');
      await eventually(() => machine.run(`! ${machine.runtime} images | grep mesh-check`), patiently);
      expect(await machine.read('/etc/mesh/names.conf')).to.include(`address=/pod.internal/${pod.address}`);
    }
  });
});
