import { expect } from 'chai';
import { assignment, caddy, node } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { firstRelease, install } from './first-release.ts';
import { build, containersOf, idle, imageId, inside } from './image-support.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { ask, web } from './web.ts';

const patiently = (attempt) => eventually(attempt, { timeout: 90_000, interval: 200 });
const everywhere = (name, app, env = {}) => assignment(name, { nodes: 'all', module: { env, containers: { app } } });
const notes = (N) => everywhere('notes', { image: 'notes:1' }, { N });

describe('a mesh of the first release', () => {
  let lab, mesh, ace, pod, machines;
  const each = (work) => Promise.all(machines.map(work));
  const described = async (name) => (await mesh.cli('describe', 'assignment', name, { reject: false })).stdout;
  /** Every container's start, and the proxy's process. */
  const processes = () =>
    each(async ({ runtime }, at) => {
      const line = `${runtime} inspect -f '{{.Name}} {{.State.StartedAt}}' $(${runtime} ps -aq) | sort; pidof caddy`;
      return (await machines[at].run(line)).stdout;
    });

  before(async () => {
    lab = await openLab('upgrade');
    machines = [ace, pod] = await Promise.all([
      lab.boot('ace', { runtime: 'docker' }),
      lab.boot('pod', { runtime: 'podman' }),
    ]);
    const released = await firstRelease();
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
      ...node('ace', { endpoint: ace.address, ingress: { mode: 'edge' }, adopted: false }),
      ...node('pod', { endpoint: pod.address, ingress: { mode: 'edge' }, adopted: false }),
      ...caddy,
      ...assignment('dnsmasq', { module: 'dnsmasq', nodes: 'all', holds: ['mesh-resolver'] }),
      ...web('web', { nodes: 'all', version: 'v1' }),
      ...notes('1'),
      'kept/module.yaml': resource('Module', 'kept', { containers: { app: kept } }),
      'kept/files/etc/a.conf': 'old\n',
      ...assignment('kept', { module: 'kept', nodes: 'all' }),
    };
    mesh = await startMesh(lab, { store, on: ace });
    await each((machine) => mesh.join(machine));
    await mesh.ready();
    await each((machine) => inside(machine, 'notes/app', 'echo written >/tmp/note'));
  });
  after(() => lab?.close());

  it('restarts no container or proxy when its control plane is upgraded, and its hosts take new releases', async () => {
    const before = await processes();
    await mesh.stop();
    await install(ace);
    await mesh.start();
    await mesh.ready();
    expect(await processes()).to.eql(before);
    await mesh.save(web('web', { nodes: 'all', version: 'v2' }));
    await mesh.ready();
    expect((await ask(pod, pod.address, 'web.pod.internal', '-k')).body).to.equal('v2 on pod');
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
    await mesh.ready();
    expect(await inside(pod, 'modern/app', 'cat /etc/resolv.conf')).to.contain('example.org');
    expect((await processes()).map((text) => text.replace(/^.*mesh_modern.*\n/m, ''))).to.eql(before);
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
