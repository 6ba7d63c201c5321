import { existsSync, readdirSync } from 'node:fs';
import { expect } from 'chai';
import { execa } from 'execa';
import { eventually } from '../support/eventually.ts';
import { cgroupOf } from './computer.ts';
import { openLab } from './lab.ts';

describe('the lab', () => {
  let lab, nat, docker, podman, stranger;

  before(async () => {
    lab = await openLab('lab');
    nat = await lab.nat('router');
    [docker, podman, stranger] = await Promise.all([
      lab.boot('docker', { runtime: 'docker' }),
      lab.boot('podman', { base: 'openrc', runtime: 'podman', os: 'arch', behind: nat, node: false }),
      lab.outsider('stranger'),
    ]);
    for (const machine of [docker, podman]) {
      await machine.loadImage('busybox');
      const serve = `echo ${machine.name} >/var/www/index.html && exec httpd -f -vv -h /var/www`;
      await machine.run([machine.runtime, 'run', '-d', '--name=web', '-p', '80:80', 'busybox', 'sh', '-c', serve]);
    }
  });

  after(() => lab?.close());

  const fetch = async (from, address) => (await from.run(['curl', '-sS', '-m', '2', `http://${address}/`])).stdout;
  const has = async (machine, program) => !(await machine.run(`command -v ${program}`, { reject: false })).failed;

  it('runs containers on Docker and on Podman', async () => {
    expect(await eventually(() => fetch(stranger, docker.address))).to.equal('docker');
    expect(await eventually(() => fetch(nat, podman.address))).to.equal('podman');
  });

  it('gives a machine only what was asked for', async () => {
    expect([await has(docker, 'podman'), await has(podman, 'docker'), await has(podman, 'node')]).not.to.include(true);
    expect((await docker.run('mesh --help')).stdout).to.contain('Usage');
    expect(await docker.read('/etc/os-release')).to.match(/^ID=debian$/m);
    expect(await podman.read('/etc/os-release')).to.match(/^ID=arch$/m);
  });

  it('masquerades, and lets nobody in but through a forwarded port', async () => {
    expect(await fetch(podman, docker.address)).to.equal('docker');
    expect((await docker.run('docker logs web')).stderr)
      .to.contain(nat.address)
      .and.not.contain(podman.address);
    await stranger.run(`ip route add ${nat.range} via ${nat.address}`);
    expect((await stranger.run(['curl', '-m', '1', podman.address], { reject: false })).exitCode).to.equal(28);
    await nat.forward(8080, podman, { toPort: 80 });
    expect(await fetch(stranger, `${nat.address}:8080`)).to.equal('podman');
  });

  it('has no route out', async () => {
    const { stderr, stdout } = await docker.run('ping -c 1 -W 2 198.18.1.1', { reject: false });
    expect(stdout + stderr).to.contain('Net Unreachable');
    await docker.run(['ping', '-c', '1', '-W', '5', stranger.address6]);
  });

  it('cuts and mends a cable', async () => {
    await docker.cut();
    expect((await stranger.run(['curl', '-m', '1', docker.address], { reject: false })).failed).to.equal(true);
    await docker.mend();
    await eventually(() => fetch(stranger, docker.address));
  });

  it('stops a spawned process and keeps its log', async () => {
    const running = docker.spawn('trap "echo bye; exit 3" TERM; echo hello; sleep 100 & wait');
    await eventually(() => expect(running.log()).to.equal('hello\n'));
    await running.stop();
    expect([await running.exited, running.log()]).to.eql([3, 'hello\nbye\n']);
  });

  it('clears what a killed run left, and nothing of a live one', async () => {
    const script = `const lab = await (await import('${import.meta.dirname}/lab.ts')).openLab('killed');
      await lab.boot('orphan', { node: false });
      console.log(lab.name);
      process.kill(process.pid, 'SIGKILL');`;
    const node = ['--import', 'tsx', '--input-type=module', '--eval', script];
    const { stdout: name } = await execa(process.execPath, node, { reject: false });
    expect(name).to.match(/^killed-/);
    await (await openLab('next')).close();
    expect(existsSync(cgroupOf(name))).to.equal(false);
    expect(readdirSync('/run/netns').filter((netns) => netns.startsWith(name))).to.eql([]);
    expect(await fetch(stranger, docker.address)).to.equal('docker');
  });

  it('keeps the disk through a power cut, and nothing else', async () => {
    await docker.write('/srv/kept', 'kept\n');
    await docker.write('/run/lost', 'lost\n');
    const running = docker.spawn('sleep 1000');
    await docker.off();
    await running.exited;
    expect(await docker.read('/srv/kept')).to.equal('kept\n');
    await docker.on();
    await docker.run('test -f /srv/kept && test ! -e /run/lost && mesh --help && docker start web');
    expect(await eventually(() => fetch(stranger, docker.address))).to.equal('docker');
  });
});
