import { expect } from 'chai';
import { resource } from '../support/memory-mesh.ts';
import { image } from './images.ts';
import { type Lab, type Machine, openLab } from './lab.ts';
import { type Mesh, startMesh } from './mesh.ts';
import { conditionsOf, everywhere } from './network-support.ts';
import { aptRepository, offerDebian } from './packages.ts';

const slow = { timeout: 280_000, reject: false };
/** One of Debian's kin whose version says nothing about Debian's. */
const KIN = 'ID=linuxmint\nID_LIKE=debian\nVERSION_ID=7\n';
const DOCKERFILE = 'FROM busybox\nRUN --mount=type=cache,target=/cache <<END\necho built >/built\nEND\n';

describe('machines that are new to a mesh', () => {
  let lab: Lab;

  before(async () => {
    lab = await openLab('newcomers');
  });

  after(() => lab.close());

  it('ends a raise that cannot install a package, with the cause and the way on', async () => {
    const hub = await lab.boot('hub');
    await aptRepository(hub, [{ name: 'unrelated' }]);
    const { exitCode, stderr } = await hub.run('mesh init --raise --packed --store /srv/mesh', slow);
    expect(exitCode, stderr).to.equal(1);
    expect(stderr).to.include('cannot install docker.io').and.include('run this command again');
    await hub.remove();
  });

  describe('as nodes', () => {
    let mesh: Mesh, first: Machine;
    const inApp = (machine: Machine, line: string) =>
      machine.run(`docker exec "$(docker ps -q --filter label=mesh.id=app)" ${line}`);

    before(async () => {
      const store = {
        'pi.yaml': resource('Node', 'pi', { endpoint: '192.0.2.9', adopted: false }),
        'runtime.yaml': resource('Assignment', 'runtime', { module: 'runtime', nodes: 'all' }),
        'dnsmasq.yaml': everywhere('dnsmasq', 'mesh-resolver'),
      };
      [mesh, first] = await Promise.all([startMesh(lab, { store }), lab.boot('first', { runtime: 'docker' })]);
      mesh.patience = 280;
    });

    it('are told before any change that Docker from snap cannot work', async () => {
      const token = (await mesh.cli('token', 'create', 'pi')).stdout.trim();
      await first.run('mkdir -p /snap/docker/current');
      const { exitCode, stderr } = await first.run(['mesh', 'join', token, '--yes'], slow);
      expect([exitCode, stderr.includes('snap remove docker')], stderr).to.eql([1, true]);
      await first.run('test ! -e /var/lib/mesh && rm -r /snap');
    });

    it('get buildx for a Dockerfile that needs BuildKit', async () => {
      await Promise.all([first.loadImage('busybox'), offerDebian(first, ['docker-buildx'])]);
      await mesh.join(first, { node: 'pi' });
      await mesh.save({
        'modules/app/module.yaml': resource('Module', 'app', {
          containers: { app: { build: 'app', init: true, command: ['sleep', '9999'] } },
        }),
        'modules/app/images/app/Dockerfile': DOCKERFILE,
        'app.yaml': resource('Assignment', 'app', { module: 'app', node: 'pi' }),
      });
      await mesh.ready();
      expect((await inApp(first, 'cat /built')).stdout).to.equal('built');
    });

    it('owe nothing after a reinstall, and their containers have the resolver', async () => {
      await mesh.save({
        'modules/app/images/app/Dockerfile': null,
        'modules/app/module.yaml': resource('Module', 'app', {
          containers: { app: { image: 'busybox', init: true, command: ['sleep', '9999'] } },
        }),
      });
      await mesh.ready();
      const [second] = await Promise.all([lab.boot('second', { runtime: 'docker' }), first.remove()]);
      await second.loadImage('busybox');
      const token = (await mesh.cli('token', 'create', 'pi', '--replace')).stdout.trim();
      await second.run(['mesh', 'join', token, '--yes']);
      await mesh.ready();
      expect((await conditionsOf(mesh, 'pi')).RuntimeTold).to.include({ status: 'True' });
      expect((await inApp(second, 'nslookup -type=a any.pi.internal.')).stdout).to.include('192.0.2.9');
      await second.remove();
    });

    it("get Docker's command on Debian's kin, and owe nothing where the runtime comes after the join", async () => {
      const third = await lab.boot('third');
      await Promise.all([third.write('/usr/lib/os-release', KIN), offerDebian(third, ['docker.io'])]);
      await third.copy((await image('busybox')).archive, '/srv/busybox.tar');
      // There is no registry to pull from, so the image comes with each start of Docker.
      const load = '[Service]\nExecStartPost=/usr/bin/docker load -q -i /srv/busybox.tar\n';
      await third.write('/etc/systemd/system/docker.service.d/image.conf', load);
      const token = (await mesh.cli('token', 'create', 'pi', '--replace')).stdout.trim();
      await third.run(['mesh', 'join', token, '--yes']);
      await mesh.ready();
      expect((await conditionsOf(mesh, 'pi')).RuntimeTold).to.include({ status: 'True' });
      expect((await inApp(third, 'nslookup -type=a any.pi.internal.')).stdout).to.include('192.0.2.9');
    });
  });
});
