import { expect } from 'chai';
import { assignment, caddy, node, onWebNodes, route } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { firstRelease, install } from './first-release.ts';
import { build, containersOf, idle, imageId, inside } from './image-support.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { lives } from './network-support.ts';
import { ask, web } from './web.ts';

const patiently = (attempt) => eventually(attempt, { timeout: 90_000, interval: 200 });
const everywhere = (name, app, env = {}) => assignment(name, { ...onWebNodes, module: { env, containers: { app } } });
const notes = (N) => everywhere('notes', { image: 'notes:1' }, { N });
const holding = (module, seat) => assignment(module, { module, nodes: 'all', holds: [seat] });
const authority = assignment('authority', { module: 'authority', nodes: 'all' });
const nodeOf = ({ name, address }, labels, more = {}) =>
  node(name, { endpoint: address, ingress: { mode: 'edge' }, adopted: false, ...more }, labels);

describe('a mesh of the first release', () => {
  // `ace` and `pod` run the apps. The host of `early` is upgraded before the control plane, and that of `late` never.
  let lab, mesh, ace, pod, early, late, machines, joined;
  const each = (work) => Promise.all(machines.map(work));
  const described = async (name) => (await mesh.cli('describe', 'assignment', name, { reject: false })).stdout;
  /** Of each node: the processes of its proxy, resolver and tunnel, their links and starts, and its containers. */
  const processes = () =>
    Promise.all(
      joined.map(async (machine) => {
        const { stdout } = await machine.run(`set -e
          for unit in mesh-proxy mesh-resolver mesh-overlay mesh-filter; do
            systemctl is-active --quiet $unit
            echo $unit $(systemctl show --property=MainPID,InvocationID $unit)
          done
          echo wireguard-go $(pidof wireguard-go)
          grep . /sys/class/net/mesh0/ifindex /sys/class/net/meshdns/ifindex
          systemctl show --property=InvocationID docker mesh-resolver-route`);
        return [machine.name, ...stdout.split('\n'), ...(machines.includes(machine) ? await lives(machine) : [])];
      }),
    );
  const fetched = (machine, name) => machine.run(['curl', '-fsS', '-m', '10', '--noproxy', '*', `https://${name}/`]);
  /** Each node finds the app by a mesh name, reaches it through the tunnel, and trusts its certificate. */
  const expectServed = (name, body) =>
    Promise.all(
      joined.map((machine) =>
        patiently(async () => {
          expect((await machine.run(['getent', 'hosts', name])).stdout, machine.name).to.match(/^10\.99\./);
          expect((await fetched(machine, name)).stdout.trim(), machine.name).to.equal(body);
        }),
      ),
    );
  /** Until the node has been sent what only a new host understands, and has read it back. */
  const upgraded = async (machine) => {
    await patiently(() => machine.run('grep -q dns-loop-detect /etc/mesh/resolver/dnsmasq.conf'));
    await mesh.ready();
  };

  before(async () => {
    lab = await openLab('upgrade');
    [ace, pod, early, late] = await Promise.all([
      lab.boot('ace', { runtime: 'docker' }),
      lab.boot('pod', { runtime: 'podman' }),
      lab.boot('early', { resolved: true }),
      lab.boot('late'),
    ]);
    [machines, joined] = [
      [ace, pod],
      [ace, pod, early],
    ];
    const released = await firstRelease();
    await Promise.all([install(early, released), install(late, released)]);
    await each(async (machine) => {
      await Promise.all([install(machine, released), machine.loadImage('busybox')]);
      await build(machine, 'notes:1', 'USER 1000', 'VOLUME /tmp', 'HEALTHCHECK CMD true');
    });
    const kept = {
      image: 'busybox',
      command: idle,
      data: { state: { path: '/state', owner: '7:7' } },
      volumes: ['/etc/a.conf:/a.conf:ro'],
    };
    const store = {
      // The last test runs a registry there.
      ...nodeOf(ace, { role: 'web' }, { firewall: [{ port: 5000, from: 'public' }] }),
      ...nodeOf(pod, { role: 'web' }),
      ...nodeOf(early),
      ...caddy,
      ...holding('dnsmasq', 'mesh-resolver'),
      ...holding('wireguard', 'mesh-overlay'),
      ...holding('nftables', 'mesh-filter'),
      ...authority,
      ...web('web', { ...onWebNodes, version: 'v1' }),
      ...notes('1'),
      'kept/module.yaml': resource('Module', 'kept', { containers: { app: kept } }),
      'kept/files/etc/a.conf': 'old\n',
      ...assignment('kept', { module: 'kept', ...onWebNodes }),
    };
    mesh = await startMesh(lab, { store, on: ace });
    await Promise.all(joined.map((machine) => mesh.join(machine)));
    await mesh.ready();
    await each((machine) => inside(machine, 'notes/app', 'echo written >/tmp/note'));
  });
  after(() => lab?.close());

  it('restarts nothing when a host is upgraded before its control plane', async () => {
    const before = await processes();
    await install(early);
    const links = () => mesh.log().match(/node linked/g).length;
    const linked = links();
    await early.run('systemctl restart mesh-host');
    await patiently(() => expect(links()).to.be.above(linked));
    await mesh.ready();
    await expectServed('web.pod.internal', 'v1 on pod');
    expect(await processes()).to.eql(before);
  });

  it('restarts no container, proxy, resolver or tunnel when its control plane is upgraded', async () => {
    const before = await processes();
    await mesh.stop();
    await install(ace);
    await mesh.start();
    await upgraded(early);
    await expectServed('web.pod.internal', 'v1 on pod');
    expect(await processes()).to.eql(before);
  });

  it('takes new releases to its old hosts, and lets another old one join', async () => {
    await mesh.save({ ...web('web', { ...onWebNodes, version: 'v2' }), ...nodeOf(late) });
    await mesh.join(late);
    joined.push(late);
    await mesh.ready();
    await expectServed('web.pod.internal', 'v2 on pod');
    await Promise.all(joined.map((machine) => machine.run('ping -c 1 -w 30 late.internal')));
  });

  it('refuses a field on a host that would ignore it, until that host is upgraded, which restarts none either', async () => {
    const before = await processes();
    await mesh.save(everywhere('modern', { image: 'busybox', command: idle, dnsSearch: ['example.org'] }));
    await patiently(async () =>
      expect(await described('modern'))
        .to.contain('dnsSearch')
        .and.contain('Upgrade the host on'),
    );
    expect(await processes()).to.eql(before);
    await install(pod);
    await each((machine) => machine.run('systemctl restart mesh-host'));
    await patiently(async () =>
      expect((await described('notes')).match(/notes:1 +pinned to sha256:/g)).to.have.length(2),
    );
    await each(upgraded);
    await expectServed('web.pod.internal', 'v2 on pod');
    expect(await inside(pod, 'modern/app', 'cat /etc/resolv.conf')).to.contain('example.org');
    const modern = (await each((machine) => containersOf(machine, 'modern'))).flat();
    const isOlder = (line) => !modern.some((id) => line.startsWith(id));
    expect((await processes()).map((lines) => lines.filter(isOlder))).to.eql(before);
  });

  it('follows edits to names, tunnel, filter and trust on old and upgraded hosts alike', async () => {
    await mesh.save({
      'mesh.yaml': resource('Mesh', 'home', { overlayPort: 51900 }),
      ...web('other', { node: 'pod' }),
      ...route('alias', { to: { assignment: 'other', endpoint: 'http' }, hosts: ['other.example.org'] }),
    });
    await mesh.ready();
    await expectServed('alias.pod.internal', '1 on pod');
    for (const machine of joined) {
      expect((await machine.run('wg show mesh0 listen-port')).stdout).to.equal('51900');
      expect((await machine.run('nft list chain inet mesh input')).stdout).to.contain('51900');
      expect((await machine.run('getent hosts other.example.org')).stdout).to.match(/^10\.99\./);
    }
    await mesh.save({ 'authority.yaml': null });
    await patiently(async () => {
      await mesh.cli('confirm', '--yes', { reject: false });
      for (const machine of joined)
        expect((await ask(machine, pod.address, 'web.pod.internal')).body).to.contain('certificate');
    });
  });

  it("keeps an anonymous volume's content when its container is replaced, or removed by hand", async () => {
    await pod.run(['podman', 'rm', '--force', ...(await containersOf(pod, 'notes'))]);
    const note = (machine) => inside(machine, 'notes/app', 'touch /tmp/other && cat /tmp/note');
    expect(await patiently(() => note(pod))).to.equal('written');
    await mesh.save({ ...notes('2'), 'kept/files/etc/a.conf': 'new\n' });
    await mesh.ready();
    expect(await each(note)).to.eql(['written', 'written']);
    expect(await each((machine) => inside(machine, 'kept/app', 'cat /a.conf'))).to.eql(['new', 'new']);
    expect(await each(async (machine) => (await machine.run([machine.runtime, 'volume', 'ls', '-q'])).stdout)).to.eql([
      '',
      '',
    ]);
  });

  it('then runs one digest on every node, also on one that comes later and has another under that tag', async () => {
    await ace.loadImage('registry');
    await ace.run('docker run -d --network host --tmpfs /var/lib/registry registry:2');
    const relay = `net.createServer((it) => it.on('error', () => {}).pipe(net.connect(5000, '${ace.address}')).pipe(it)).listen(5000, '127.0.0.1')`;
    pod.spawn(['node', '-e', relay]);
    const image = '127.0.0.1:5000/app:1';
    const push = async (content) => {
      await build(ace, image, `ENV CONTENT=${content}`);
      await patiently(() => ace.run(`docker push ${image} && docker rmi ${image}`));
    };
    await push('first');
    await mesh.save(assignment('same', { node: 'ace', module: { containers: { app: { image } } } }));
    await mesh.ready('assignment/same');
    await push('moved');
    await patiently(() => pod.run(`podman pull --tls-verify=false ${image}`));
    await mesh.save(everywhere('same', { image }));
    await mesh.ready('assignment/same');
    expect(await each((machine) => inside(machine, 'same/app', 'echo $CONTENT'))).to.eql(['first', 'first']);
    expect(await imageId(pod, image)).not.to.equal(await imageId(ace, image));
  });
});
