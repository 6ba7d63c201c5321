import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { openLab } from './lab.ts';
import { aptRepository, offerDebian, pacmanRepository } from './packages.ts';

describe("the lab's images, tools and repositories", () => {
  let lab, debian, arch;

  before(async () => {
    lab = await openLab('supplies');
    [debian, arch] = await Promise.all([
      lab.boot('debian', { runtime: 'docker', resolved: true, node: false }),
      lab.boot('arch', { base: 'openrc', os: 'arch', node: false }),
    ]);
  });

  after(() => lab?.close());

  const output = async (machine, command) => (await machine.run(command)).stdout;

  it('runs PostgreSQL as uid 999, behind the password that it was given', async () => {
    await debian.loadImage('postgres');
    await debian.run('docker run -d --name db -e POSTGRES_USER=app -e POSTGRES_PASSWORD=right postgres:17');
    const ask = (password) =>
      `docker exec -e PGPASSWORD=${password} db sh -c 'psql -h $(hostname) -U app -Atc "select user"'`;
    expect(await eventually(() => output(debian, ask('right')), { timeout: 90_000, interval: 500 })).to.equal('app');
    expect((await debian.run(ask('wrong'), { reject: false })).stderr).to.contain('password authentication failed');
    expect(await output(debian, 'docker exec db stat -c %u /var/lib/postgresql/data/PG_VERSION')).to.equal('999');
  });

  it('builds an image offline and pushes it to a registry', async () => {
    await Promise.all([debian.loadImage('busybox'), debian.loadImage('registry')]);
    await debian.run('docker run -d -p 5001:5001 -e REGISTRY_HTTP_ADDR=:5001 registry:2');
    await debian.write('/srv/app/Dockerfile', 'FROM busybox\nRUN echo built >/built\n');
    await debian.run('docker build -t localhost:5001/app /srv/app');
    await eventually(() => debian.run('docker push localhost:5001/app'), { interval: 500 });
    expect(await output(debian, 'curl -s localhost:5001/v2/_catalog')).to.equal('{"repositories":["app"]}');
  });

  it('retries ARP quickly on a bridge made after boot', async () => {
    await debian.run('ip link add late type bridge');
    const setting = '/proc/sys/net/ipv4/neigh/late/retrans_time_ms';
    await eventually(async () => expect(Number(await debian.read(setting))).to.be.below(20));
  });

  it('resolves through systemd-resolved on request', async () => {
    expect(await output(debian, 'resolvectl status')).to.contain('resolv.conf mode: stub');
  });

  it('has pebble and a current Caddy', async () => {
    await Promise.all([debian.addTool('pebble'), debian.addTool('caddy')]);
    expect(await output(debian, 'caddy version')).not.to.equal(await output(debian, '/usr/bin/caddy version'));
    expect(await output(debian, 'pebble -h 2>&1; pebble-challtestsrv -h 2>&1; true')).to.match(/-config[^]*-dns01/);
  });

  it('installs from a local apt repository, stock service and all', async () => {
    await aptRepository(debian, [{ name: 'stock', service: true, depends: ['part'] }, { name: 'part' }]);
    await debian.run('apt-get -y install stock');
    expect(await output(debian, 'part && systemctl is-active stock')).to.equal('part\nactive');
  });

  it("offers Debian's own packages to a machine that lacks them", async () => {
    const bare = await lab.boot('bare', { node: false });
    await offerDebian(bare, ['docker.io']);
    await bare.run('! command -v docker && apt-get -y install docker.io && docker info');
    await bare.remove();
  });

  it('installs from a local pacman repository', async () => {
    await pacmanRepository(arch, [{ name: 'tiny', postinst: 'echo ran >/srv/ran' }]);
    await arch.run('pacman -S --noconfirm tiny');
    expect(await output(arch, 'tiny && cat /srv/ran')).to.equal('tiny\nran');
  });
});
