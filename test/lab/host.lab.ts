import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/plane.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { aptRepository } from './packages.ts';

const PATIENT = { timeout: 90_000, interval: 300 };
const STATE = '/var/lib/mesh/host';
const web = { image: 'busybox:1', init: true, command: ['httpd', '-f', '-h', '/var/www'], health: { tcp: 80 } };

describe('a host', () => {
  let lab, mesh, ace, bee, machines, pristine;
  const onEach = (act) => Promise.all(machines.map(act));
  const stdout = async (machine, command) => (await machine.run(command)).stdout;
  const etc = (machine) =>
    stdout(machine, 'find /etc -type f -exec md5sum {} + -o -type l -printf "%p -> %l\\n" | sort');
  const containers = (machine, name = 'web') =>
    stdout(machine, `${machine.runtime} ps -q --no-trunc --filter name=${name}`);
  const daemon = (machine) => stdout(machine, ['pgrep', '-xf', 'sleep 86400']);
  /** Differs once anything has been restarted or rewritten. */
  const state = async (machine) => [
    await stdout(machine, `${machine.runtime} inspect -f '{{.Id}} {{.State.Pid}}' ${await containers(machine)}`),
    await daemon(machine),
    await stdout(machine, 'stat -c "%i %y" /etc/motd /etc/hosts; cat /var/migrated'),
  ];

  before(async () => {
    lab = await openLab('host');
    const store = {
      'ace.yaml': resource('Node', 'ace', { adopted: false }),
      'bee.yaml': resource('Node', 'bee', { adopted: false }),
      'tool/module.yaml': resource('Module', 'tool'),
      'tool/files/etc/motd': 'managed\n',
      'tool/daemon/run': '#!/bin/sh\nexec sleep 86400\n',
      'tool/migrations/001-count': '#!/bin/sh\necho once >>/var/migrated\n',
      'tool.yaml': resource('Assignment', 'tool', { module: 'tool', nodes: 'all' }),
      'web.yaml': resource('Assignment', 'web', { module: { containers: { app: web } }, nodes: 'all' }),
    };
    [ace, bee, mesh] = await Promise.all([
      lab.boot('ace', { runtime: 'docker' }),
      lab.boot('bee', { base: 'openrc', runtime: 'podman' }),
      startMesh(lab, { store }),
    ]);
    machines = [ace, bee];
    await onEach((machine) => machine.loadImage('busybox'));
    pristine = await onEach(etc);
  });
  after(() => lab?.close());

  it('asks before a busy machine may get a runtime, and changes nothing without an answer', async () => {
    const { machine } = mesh;
    const server = machine.spawn(['busybox', 'httpd', '-f', '-p', '80']);
    await eventually(() => machine.run('ss -Hltn | grep -q :80'));
    const token = (await mesh.cli('token', 'create', 'ace')).stdout;
    const { exitCode, stderr } = await machine.run(['mesh', 'join', token], { reject: false });
    await server.stop();
    expect(stderr).to.include('busybox listens on port 80').and.include('--yes');
    expect([exitCode, await stdout(machine, 'ls /var/lib/mesh; true')]).to.eql([1, '']);
  });

  it('joins as a service of systemd and of OpenRC, and only once', async () => {
    await onEach((machine) => mesh.join(machine));
    await ace.run('systemctl is-enabled mesh-host && systemctl is-active mesh-host');
    await bee.run('rc-service mesh-host status && rc-update show default | grep -q mesh-host');
    await mesh.ready();
    const token = (await mesh.cli('token', 'create', 'bee', '--replace')).stdout;
    expect((await ace.run(['mesh', 'join', token], { reject: false })).stderr).to.include(
      'already joined this mesh, as ace',
    );
  });

  it('changes nothing when it is restarted, re-keyed or rescued', async () => {
    const before = await onEach(state);
    const token = (await mesh.cli('token', 'create', 'bee', '--replace')).stdout;
    await Promise.all([ace.run('systemctl restart mesh-host'), bee.run(['mesh', 'join', token])]);
    await mesh.ready();
    await bee.run(`rc-service mesh-host stop && truncate -s 10 ${STATE}/desired.json ${STATE}/inventory.json`);
    for (const rescued of await Promise.all([mesh.cli('rescue', 'ace'), bee.run('mesh rescue')])) {
      expect(rescued.stdout).to.match(/: ([1-9]\d*) of \1 shapes are ready/);
    }
    await mesh.ready();
    expect(await onEach(state)).to.eql(before);
  });

  it('starts a container while a package is still being installed', async () => {
    await aptRepository(ace, [
      { name: 'slow', postinst: 'touch /run/begun; until test -e /run/go; do sleep 0.2; done' },
    ]);
    await mesh.save({ 'slow.yaml': resource('Assignment', 'slow', { module: { packages: ['slow'] }, node: 'ace' }) });
    await eventually(() => ace.run('test -e /run/begun'), PATIENT);
    await mesh.save({
      'quick.yaml': resource('Assignment', 'quick', { module: { containers: { app: web } }, node: 'ace' }),
    });
    await mesh.ready('assignment/quick');
    await ace.run('touch /run/go');
    await mesh.ready('assignment/slow');
  });

  it('ends a job inside its container at its timeout, and runs commands there, also on a terminal', async () => {
    const jobs = { stuck: { schedule: '0 3 29 2 *', container: 'app', timeout: '1s' } };
    await mesh.save({
      'jobs/module.yaml': resource('Module', 'jobs', { containers: { app: web }, jobs }),
      'jobs/jobs/stuck': '#!/bin/sh\necho begun\nsleep 4242\n',
      'jobs.yaml': resource('Assignment', 'jobs', { module: 'jobs', node: 'bee' }),
    });
    await mesh.ready('assignment/jobs');
    expect(await mesh.cli('run', 'jobs', 'stuck', { reject: false })).to.include({ stdout: 'begun', exitCode: 124 });
    await eventually(() => bee.run("! pgrep -xf 'sleep 4242'"));
    const session =
      'stty cols 111 rows 33; mesh exec jobs --store /srv/store --state /srv/state -- sh -c "sleep 1; stty size; exit 4"';
    const { stdout: shown, exitCode } = await mesh.machine.run(['script', '-qec', session, '/dev/null'], {
      reject: false,
    });
    expect([shown.includes('33 111'), exitCode], shown).to.eql([true, 4]);
  });

  it('changes nothing on a full disk, and repairs a file that is a bind mount in place', async () => {
    await ace.run(
      'mkdir /srv/small && mount -t tmpfs -o size=8k tmpfs /srv/small && echo theirs >/srv/small/conf && head -c 4096 /dev/zero >/srv/small/fill',
    );
    await ace.run('echo theirs >/srv/source && touch /srv/bound && mount --bind /srv/source /srv/bound');
    await mesh.save({
      'odd/module.yaml': resource('Module', 'odd'),
      'odd/files/srv/small/conf': 'ours\n',
      'odd/files/srv/bound': 'ours\n',
      'odd.yaml': resource('Assignment', 'odd', { module: 'odd', node: 'ace' }),
    });
    await eventually(
      async () => expect((await mesh.cli('describe', 'node', 'ace')).stdout).to.include('the disk is full'),
      PATIENT,
    );
    expect(await stdout(ace, 'cat /srv/small/conf; ls -A /srv/small')).to.equal('theirs\nconf\nfill');
    await ace.run('rm /srv/small/fill');
    await mesh.ready('assignment/odd');
    expect(await stdout(ace, 'cat /srv/small/conf /srv/source')).to.equal('ours\nours');
    await mesh.save({ 'odd.yaml': null });
    await mesh.deleted('assignment/odd');
    expect(await stdout(ace, 'cat /srv/small/conf /srv/source')).to.equal('theirs\ntheirs');
  });

  describe('with the control plane stopped', () => {
    before(() => mesh.stop());

    it('brings back a deleted container, a killed daemon and an edited file, on Docker and on Podman', () =>
      onEach(async (machine) => {
        const [container, process] = [await containers(machine), await daemon(machine)];
        await machine.run(`${machine.runtime} rm -f ${container}; kill -9 ${process}; echo edited >/etc/motd`);
        await eventually(async () => {
          expect(await containers(machine))
            .to.match(/^\w+$/)
            .and.not.equal(container);
          expect(await daemon(machine)).to.not.equal(process);
          expect(await machine.read('/etc/motd')).to.equal('managed\n');
        }, PATIENT);
      }));

    it('has every container and daemon back after a power cut, on systemd and on OpenRC', () =>
      onEach(async (machine) => {
        await machine.off();
        await machine.write('/etc/motd', 'edited\n');
        await machine.on();
        await eventually(async () => {
          expect([await containers(machine), await daemon(machine)].join()).to.match(/^\w+,\d+$/);
          expect(await stdout(machine, 'cat /etc/motd /var/migrated')).to.equal('managed\nonce');
        }, PATIENT);
      }));
  });

  describe('at the end', () => {
    before(async () => {
      await mesh.start();
      await eventually(() => mesh.cli('exec', 'quick', '--', 'true'), PATIENT);
    });

    it('leaves with its service, its state and its containers gone, and /etc as it was', async () => {
      await ace.run('rm /etc/apt/sources.list.d/lab.list');
      await Promise.all([mesh.cli('leave', 'ace'), bee.run('mesh host --leave')]);
      await onEach((machine) => eventually(() => machine.run(`test ! -e ${STATE} && ! pgrep -x node`), PATIENT));
      expect(await onEach((machine) => stdout(machine, `${machine.runtime} ps -aq; pgrep -x sleep; true`))).to.eql([
        '',
        '',
      ]);
      const only = (a, b) => a.split('\n').filter((line) => !b.split('\n').includes(line));
      const changed = (await onEach(etc)).flatMap((now, at) => [
        ...only(now, pristine[at]),
        ...only(pristine[at], now),
      ]);
      expect(changed).to.eql([]);
    });
  });
});
