import { expect } from 'chai';
import { overlaps } from '../../resources/addresses.ts';
import { eventually } from '../support/eventually.ts';
import { drive } from './appliers/drive.ts';
import { openLab } from './lab.ts';

const serve = ['sh', '-c', 'echo "hello $WORD" >/tmp/index.html && exec httpd -f -h /tmp'];
const container = (name, more = {}) => ({
  id: `container:${name}`,
  type: 'container',
  name,
  role: `${name}/app`,
  image: 'busybox',
  command: serve,
  networks: [{ name: 'mesh-a' }],
  health: { http: '/', port: 80 },
  stopGracePeriod: 0,
  ...more,
});

const awkward = {
  PLAIN: ' "a" \'b\' $c `d` \\ # é ',
  EMPTY: '',
  LINES: { plain: 'first-secret-line\r\nsecond\n' },
  TOKEN: { plain: 'marked-secret' },
  LONG: 'x'.repeat(70_000),
  PATH: '/bin:/nowhere',
  HOME: '/two\nlines',
  DOCKER_HOST: { plain: 'unix:///nowhere.sock' },
  LD_PRELOAD: '/nowhere.so',
};

for (const runtime of ['docker', 'podman'] as const) {
  describe(`containers on ${runtime}`, () => {
    let lab, machine, driver;
    const web = container('web', { env: { WORD: 'one' }, networks: [{ name: 'mesh-a', aliases: ['www'] }] });
    const cli = async (line) => (await machine.run(`${runtime} ${line}`)).stdout;
    const page = async (address) => (await machine.run(['curl', '-sS', '-m', '2', address])).stdout;
    const inside = async ({ role }, line) => (await driver.call('exec', { role }, ['/bin/sh', '-c', line])).stdout;
    const variablesIn = (output) => Object.fromEntries(output.split('\0').map((entry) => entry.split(/=(.*)/s)));

    before(async () => {
      lab = await openLab('containers');
      machine = await lab.boot(runtime, { runtime });
      await Promise.all([machine.loadImage('busybox'), machine.loadImage('registry')]);
      await machine.run('echo "192.0.2.9 other.internal" >>/etc/hosts; ip route add blackhole 10.216.0.0/14');
      // Records every command line that the runtime is given.
      await machine.write(
        `/usr/local/bin/${runtime}`,
        `#!/bin/sh\necho "$*" >>/tmp/argv\nexec /usr/bin/${runtime} "$@"\n`,
      );
      driver = await drive(machine);
    });

    after(() => lab?.close());

    it('detects the system and the runtime, also behind a docker shim', async () => {
      if (runtime === 'podman') await machine.run('ln -s /usr/bin/podman /usr/local/bin/docker');
      const { os, serviceManager, runtime: found } = await driver.call('detect');
      expect([os.family, serviceManager, found.name, found.swarm]).to.eql(['debian', 'systemd', runtime, undefined]);
    });

    it('starts one on a bridge of ours, clear of routes and reserved ranges, and then leaves it be', async () => {
      const { facts } = await driver.apply(web);
      expect(await page(facts.address)).to.equal('hello one');
      expect(overlaps(facts.address, '10.220.0.0/14')).to.equal(true);
      expect((await machine.run(`ip route get ${facts.address}`)).stdout).to.contain('dev meshb');
      expect(await inside(web, 'cat /etc/hosts'))
        .to.contain('localhost')
        .and.not.contain('other.internal');
      const again = await driver.apply({ ...web, needs: [{ id: 'file:/x' }], health: { tcp: 80 } });
      expect([again.changes, again.facts]).to.eql([0, facts]);
      await driver.apply(web);
      expect(await driver.call('once', 'survey', [web])).to.eql([]);
    });

    for (const harm of ['rm -f', 'stop', 'kill', ...(runtime === 'docker' ? ['pause'] : [])]) {
      it(`repairs it at the same address after ${harm}`, async () => {
        const { facts } = await driver.until(web);
        await cli(`${harm} web`);
        expect(await eventually(() => page(facts.address))).to.equal('hello one');
        const { containerId } = (await driver.apply(web)).facts;
        expect(containerId === facts.containerId, 'it is the same container').to.equal(harm !== 'rm -f');
      });
    }

    it('gives every field its effect', async () => {
      await machine.write('/srv/a,"b" c/file', 'mounted');
      const full = container('full', {
        entrypoint: ['/bin/sh', '-c'],
        command: ['exec httpd -f -p 6000 -h /mnt'],
        health: { http: '/file', port: 6000 },
        networks: [{ name: 'mesh-a' }, { name: 'mesh_full', aliases: ['db'] }],
        labels: { note: 'a,b=c' },
        mounts: [{ source: '/srv/a,"b" c', target: '/mnt', readOnly: true }],
        ports: [{ address: '127.0.0.1', port: 8080, containerPort: 6000, protocol: 'tcp' }],
        hosts: { 'legacy.example.org': '192.0.2.7', six: '2001:db8::1' },
        user: '65534:65534',
        workingDir: '/var/www',
        init: true,
        devices: [{ source: '/dev/zero', target: '/dev/given', permissions: 'r' }],
        capDrop: ['ALL'],
        capAdd: ['NET_ADMIN'],
        readOnly: true,
        tmpfs: ['/scratch:size=1m,mode=1777'],
        shmSize: 8 << 20,
        stopGracePeriod: 1500,
      });
      await driver.apply(full);
      expect(await page('127.0.0.1:8080/file')).to.equal('mounted');
      const seen = await inside(
        full,
        'id -u; pwd; cat /proc/1/comm /etc/hosts /proc/mounts /proc/self/status; ls /dev',
      );
      expect(seen).to.match(/^65534\n\/var\/www\n\S*init\n/);
      for (const sign of [/192.0.2.7\s+legacy/, /2001:db8::1\s+six/, / \/ \w+ ro,/, / \/mnt \w+ ro,/, /^given$/m]) {
        expect(seen).to.match(sign);
      }
      expect(seen)
        .to.match(/\/scratch tmpfs .*size=1024k/)
        .and.match(/\/dev\/shm tmpfs .*size=8192k/);
      expect(seen).to.match(/CapBnd:\s+0+1000$/m);
      expect(await inside(full, 'wget -qO- www; wget -qO- db:6000/file')).to.equal('hello one\nmounted');
      const { Config, HostConfig } = (await driver.call('inspect', 'full')).container;
      expect([Config.Labels.note, Config.StopTimeout, HostConfig.RestartPolicy.Name]).to.eql(['a,b=c', 2, 'always']);
      const listeners = [8080, 8081].map((port) => ({ port, protocol: 'tcp' }));
      expect((await driver.call('ownership', listeners)).ours).to.eql([true, false]);
      await driver.drop(full);
      expect(await cli('network ls'))
        .to.contain('mesh-a')
        .and.not.contain('mesh_full');
    });

    it('passes variables byte for byte, and no secret in argv', async () => {
      const plain = Object.fromEntries(Object.entries(awkward).map(([name, text]) => [name, text.plain ?? text]));
      const shape = container('env', { env: awkward, health: { command: ['/bin/true'] } });
      const print = ['/bin/cat', '/proc/self/environ'];
      await driver.apply(shape);
      expect(variablesIn((await driver.call('exec', { role: shape.role }, print)).stdout)).to.include(plain);
      expect(variablesIn((await driver.call('exec', { role: web.role }, print, awkward)).stdout)).to.include(plain);
      expect(variablesIn((await driver.call('temporary', { image: 'busybox' }, print, awkward)).stdout)).to.include(
        plain,
      );
      expect(await machine.read('/tmp/argv'))
        .to.contain('--env=LINES')
        .and.not.match(/secret|nowhere.sock/);
      expect((await machine.run('find /var/lib/driver/container-scratch -type f')).stdout).to.equal('');
      await driver.drop(shape);
    });

    it('runs a temporary container on our networks, which are closed to each other', async () => {
      const { address } = (await driver.until(web)).facts;
      const on = (names, line) =>
        driver.call('temporary', { image: 'busybox', networks: names.map((name) => ({ name })) }, ['sh'], {}, line);
      expect(await on(['mesh-b', 'mesh-a'], 'wget -qO- www; exit 3')).to.include({ stdout: 'hello one', code: 3 });
      expect((await on(['mesh-b'], `nc -w 1 ${address} 80 </dev/null || echo closed`)).stdout).to.equal('closed');
      expect((await cli('ps -a')) + (await cli('network ls'))).not.to.match(/temporary|mesh-b/);
    });

    it('touches no container or network that is not ours', async () => {
      const id = await cli('run -d --name theirs --stop-timeout 0 busybox sleep 1000');
      await cli('network create mesh-theirs');
      const shapes = [container('theirs'), container('mine', { networks: [{ name: 'mesh-theirs' }] })];
      for (const shape of shapes) expect(await driver.apply(shape, 'refused')).to.include({ reason: 'NameTaken' });
      await driver.drop(...shapes);
      expect((await driver.call('ownership', [])).foreignContainers).to.eql(['theirs']);
      expect(await cli('inspect -f {{.Id}} theirs')).to.equal(id);
      await cli('network rm mesh-theirs');
      await cli('rm -f theirs');
    });

    it('backs off from a crash loop, and shows its log without its secrets', async () => {
      const command = ['sh', '-c', 'echo "starting with $TOKEN"; sleep 0.1; echo broken >&2; exit 7'];
      const shape = container('crash', { command, env: { TOKEN: awkward.TOKEN }, health: undefined });
      const { facts } = await driver.apply(shape, 'CrashLoop');
      expect(facts.wasReady).to.equal(false);
      expect(facts.logs).to.include.members(['starting with [redacted]', 'broken']);
      const waiting = runtime === 'docker' ? /^restarting/ : /^exited true/;
      const state = `inspect -f '{{.State.Status}} ${runtime === 'docker' ? '' : '{{.State.StoppedByUser}}'}' crash`;
      await eventually(async () => expect(await cli(state)).to.match(waiting));
      expect((await driver.call('report', shape.id)).history.map(([, state]) => state)).not.to.include('ready');
      expect((await driver.call('containerLogs', shape.role)).stderr).to.contain('broken');
      await driver.drop(shape);
    });

    it('tells a start that never got well from a later illness', async () => {
      const shape = container('ill', { health: { http: '/well', port: 80, interval: 200, retries: 2 } });
      const never = await driver.apply(shape, 'Unhealthy');
      expect([never.facts.wasReady, never.message]).to.eql([false, 'ill runs, but GET /well on port 80 answered 404']);
      await cli('exec ill touch /tmp/well');
      await driver.until(shape);
      await cli('exec ill rm /tmp/well');
      expect((await driver.until(shape, 'Unhealthy')).facts.wasReady).to.equal(true);
      expect((await driver.apply({ ...shape, command: ['absent'] }, 'StartFailed')).fix).to.contain('no such program');
      await driver.drop(shape);
    });

    it('says that a signal has stopped one that has no check, and restarts it', async () => {
      const shape = container('frozen', { init: true, health: undefined });
      const { facts } = await driver.apply(shape);
      await machine.run(`kill -STOP $(pgrep -P ${await cli('inspect -f {{.State.Pid}} frozen')})`);
      expect((await driver.until(shape, 'Unhealthy')).message).to.contain('is frozen');
      await driver.until(shape);
      expect(await eventually(() => page(facts.address))).to.contain('hello');
      await driver.drop(shape);
    });

    it('blames what an unhealthy container depends on, where that fails its check too', async () => {
      const command = ['sh', '-c', 'touch /tmp/well; exec httpd -f -h /tmp'];
      const check = (interval) => ({ command, health: { http: '/well', port: 80, interval, retries: 2 } });
      const db = container('base', check(600_000));
      const app = container('user', { ...check(200), needs: [{ id: db.id }] });
      for (const shape of [db, app]) await driver.apply(shape);
      for (const { name } of [db, app]) await cli(`exec ${name} rm /tmp/well`);
      expect((await driver.until(app, 'DependencyUnhealthy')).message).to.match(/^base fails its check/);
      await driver.drop(app, db);
    });

    it("never has two containers of one role on an image's volume", async () => {
      const idle = { role: 'kept/app', image: 'registry', entrypoint: ['sleep'], command: ['1000'], health: undefined };
      const [old, next] = [container('kept-1', idle), container('kept-2', idle)];
      expect((await driver.apply(old)).facts.volumes).to.eql(['/var/lib/registry']);
      await cli('exec kept-1 touch /var/lib/registry/data');
      await driver.apply(next, 'Predecessor');
      await driver.drop(old);
      await driver.until(next);
      expect([await cli('exec kept-2 ls /var/lib/registry'), await cli('volume ls -q')]).to.eql(['data', '']);
      await driver.drop(next);
    });

    it('never has two containers of one role on one data directory', async () => {
      const more = { role: 'db/app', mounts: [{ source: '/srv', target: '/data', data: true }] };
      const [old, next] = [container('db-1', more), container('db-2', more)];
      const before = await driver.apply(old);
      await driver.apply(next, 'Predecessor');
      expect(await cli('ps -a')).not.to.contain('db-2');
      await driver.drop(old);
      expect((await driver.until(next)).facts.address).not.to.equal(before.facts.address);
      await driver.drop(next);
    });

    it('pulls from a private registry before it stops what runs, delays no other, and leaves no login', async () => {
      // The bcrypt hash is of "sesame".
      await machine.write('/srv/auth/users', 'me:$2a$04$abcdefghijklmnopqrstuuinwY/tkBVrn3xrxQI/TgnMHhkvl85RW\n');
      const env = { REGISTRY_AUTH_HTPASSWD_REALM: 'lab', REGISTRY_AUTH_HTPASSWD_PATH: '/auth/users' };
      const registry = container('registry', {
        image: 'registry:2',
        command: undefined,
        hostNetwork: true,
        networks: undefined,
        env: { ...env, REGISTRY_AUTH: 'htpasswd' },
        mounts: [{ source: '/srv/auth', target: '/auth' }],
        health: { tcp: 5000 },
      });
      await driver.apply(registry);
      const image = '127.0.0.1:5000/private:1';
      await machine.write(
        '/tmp/login/config.json',
        JSON.stringify({ auths: { '127.0.0.1:5000': { auth: btoa('me:sesame') } } }),
      );
      await cli(`tag busybox ${image}`);
      const push =
        runtime === 'docker' ? '--config /tmp/login push' : 'push --tls-verify=false --authfile /tmp/login/config.json';
      await cli(`${push} ${image}`);
      await cli(`rmi ${image}`);
      const shape = container('private');
      const { facts } = await driver.apply(shape);
      expect((await driver.apply({ ...shape, image }, 'PullFailed')).fix).to.contain('registries');
      const server = await cli('inspect -f {{.State.Pid}} registry');
      await machine.run(['kill', '-STOP', server]);
      const auth = { registry: '127.0.0.1:5000', username: 'me', password: { plain: 'sesame' } };
      await driver.call('declare', { ...shape, image, auth });
      await driver.until(shape, 'Pulling');
      const other = container('other');
      await driver.apply(other);
      expect(await cli('ps')).to.contain(facts.containerId);
      await machine.run(['kill', '-CONT', server]);
      const after = await driver.until(shape);
      expect(after.facts.address).to.equal(facts.address);
      expect(await cli('inspect -f {{.Config.Image}} private')).to.equal(image);
      expect(
        (await machine.run('grep -rl 127.0.0.1:5000 /root /run/containers/0 /var/lib/driver', { reject: false }))
          .stdout,
      ).to.equal('');
      await driver.drop(shape, other, registry);
    });

    it('keeps containers and addresses through a restart of the host and the loss of its memory', async () => {
      const { facts } = await driver.until(web);
      const started = await cli('inspect -f {{.State.StartedAt}} web');
      await machine.run('systemctl stop driver; rm -r /var/lib/driver');
      driver = await drive(machine);
      expect(await driver.apply(web)).to.deep.include({ changes: 0, facts });
      expect(await cli('inspect -f {{.State.StartedAt}} web')).to.equal(started);
      expect((await driver.apply({ ...web, env: { WORD: 'two' } })).facts.address).to.equal(facts.address);
      expect(await page(facts.address)).to.equal('hello two');
    });

    if (runtime === 'docker') {
      it('cannot tell while the daemon is down, and follows its events again afterwards', async () => {
        await machine.run('systemctl stop docker.socket docker');
        expect((await driver.call('once', 'remove', [web]))[0]).to.include({ state: 'unknown' });
        await driver.apply(web, 'unknown');
        await machine.run('systemctl start docker');
        const { facts } = await driver.until(web);
        await cli('rm -f web');
        expect(await eventually(() => page(facts.address))).to.equal('hello one');
      });
    }

    it('comes back at its address after a power cut, with no host', async () => {
      const { facts } = await driver.until(web);
      if (runtime === 'podman') {
        await driver.apply({ id: 'service:podman-restart', type: 'service', name: 'podman-restart', state: 'enabled' });
      }
      await machine.off();
      await machine.on();
      expect(await eventually(() => page(facts.address))).to.contain('hello');
      driver = await drive(machine);
      await driver.apply(web);
      await driver.drop(web);
      expect((await cli('ps -a')) + (await cli('network ls'))).not.to.match(/web|mesh-/);
    });
  });
}
