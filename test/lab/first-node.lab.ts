import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { openLab } from './lab.ts';
import { offerDebian, pacmanRepository } from './packages.ts';
import { lineIn, release } from './release.ts';
import { followTutorial } from './tutorial.ts';

const head = (kind, name) => `apiVersion: mesh/v1\nkind: ${kind}\nmetadata: {name: ${name}}\n`;
const web = `${head('Assignment', 'web')}spec:
  node: home
  module:
    containers:
      app:
        image: busybox:1
        init: true
        command: [sh, -c, 'echo hello >/var/www/index.html && exec httpd -f -h /var/www']
        health: {http: /, port: 80}
    endpoints:
      http: {container: app, port: 80, route: web}
`;
const PLANE = 'mesh-daemon-control-plane';
const slow = { timeout: 280_000 };
const lenient = { ...slow, reject: false };

describe('from bare machines to a mesh', () => {
  let lab, built;

  before(async () => {
    [lab, built] = await Promise.all([openLab('first-node'), release()]);
  });

  after(() => lab?.close());

  describe('on Debian', () => {
    let hub, home, nat;
    const mesh = (words, options = {}) => hub.run(`cd /srv/mesh && mesh ${words}`, { ...slow, ...options });
    const ready = () => mesh('wait --all --timeout 240s');
    const page = async () => (await hub.run('curl -fsS -m 5 https://web.hub.internal/')).stdout;
    const runOf = async (machine, unit) => (await machine.run(`systemctl show -P InvocationID ${unit}`)).stdout;
    const containers = async () =>
      (await home.run("podman ps --format '{{.ID}} {{.StartedAt}}' --filter name=web")).stdout;

    before(async () => {
      nat = await lab.nat('router');
      [hub, home] = await Promise.all([
        lab.boot('hub', { node: false }),
        lab.boot('home', { node: false, runtime: 'podman', behind: nat }),
      ]);
      await Promise.all([offerDebian(hub, ['docker.io']), home.loadImage('busybox')]);
    });

    after(() => Promise.all([hub?.remove(), home?.remove()]));

    it('installs the .deb with apt, on a machine that has no Node', async () => {
      await hub.copy(built('.deb'), '/tmp/meshwright.deb');
      await hub.run('apt-get -qy install /tmp/meshwright.deb && mkdir /srv/mesh', slow);
      expect((await hub.run('! command -v node && mesh --version')).stdout).to.match(/^\d+\.\d+/);
    });

    it('raises nothing where the port is taken', async () => {
      await hub.run('systemd-run --unit squatter -p Type=forking busybox httpd -p 7443');
      const { exitCode, stderr } = await mesh('init --raise', lenient);
      await hub.run('systemctl stop squatter');
      expect(exitCode).to.equal(2);
      expect(stderr).to.contain('the port is in use');
      await hub.run('test -z "$(ls -A /srv/mesh)" && test ! -e /var/lib/mesh && test ! -e /root/.local/state');
    });

    it('finishes a raise that was killed, and takes the running control plane over without restarting it', async () => {
      const first = hub.spawn(['mesh', 'init', '--raise', '--store', '/srv/mesh']);
      await eventually(() => hub.run(`systemctl is-active ${PLANE}`), { timeout: 90_000 });
      await first.stop('SIGKILL');
      expect(first.log()).to.contain('AGE-SECRET-KEY-');
      const before = await runOf(hub, PLANE);
      expect((await mesh('init --raise')).stdout).to.equal('');
      expect(await runOf(hub, PLANE)).to.equal(before);
      expect((await mesh('render hub')).stdout).to.contain(`service:${PLANE}`);
      expect((await mesh('describe seat mesh-hub')).stdout).to.contain('hub');
      await hub.run('systemctl is-active mesh-host && docker info && wg show mesh0');
      await mesh('describe');
    });

    it('does what the tutorial says, from the database to the purge', async () => {
      for (const image of ['postgres', 'miniflux'] as const) await hub.loadImage(image);
      const printed = await followTutorial(hub, '/srv', [3, 4, 5, 6, 7, 8, 10]);
      for (const promised of [
        '"username":"admin"',
        '1 container would restart',
        'Did you mean "health"?',
        'Purged feeds',
      ])
        expect(printed).to.contain(promised);
      await hub.run('rm /srv/mesh/db.yaml');
      await mesh('wait --for deleted assignment/db --timeout 120s');
    });

    it('joins a machine behind NAT with the pasted line, and leaves the token in no process or unit', async () => {
      await hub.write('/srv/mesh/home.yaml', `${head('Node', 'home')}---\n${web}`);
      const made = await mesh('token create home');
      await home.run(lineIn(made), slow);
      await ready();
      expect(await page()).to.equal('hello');
      const seen = await home.run('! command -v node && ps -eo args && systemctl cat mesh-host && ls -A /var/tmp');
      expect(seen.stdout).to.contain('/usr/local/bin/mesh host').and.not.contain(made.stdout).and.not.contain('.mesh.');
    });

    it('rescues a node and upgrades one with a --replace token, and restarts no container', async () => {
      const [before, host] = [await containers(), await runOf(home, 'mesh-host')];
      expect(before).not.to.equal('');
      expect((await mesh('rescue home')).stdout).to.contain('has its declaration afresh');
      await home.run(lineIn(await mesh('token create home --replace')), slow);
      await ready();
      expect(await runOf(home, 'mesh-host')).not.to.equal(host);
      expect(await containers()).to.equal(before);
    });

    it('survives a power cut of both', async () => {
      await Promise.all([hub.off(), home.off()]);
      await Promise.all([hub.on(), home.on()]);
      await eventually(async () => expect(await page()).to.equal('hello'), { timeout: 200_000, interval: 1000 });
      await ready();
    });

    it('does not let the control plane remove itself unasked', async () => {
      expect((await mesh('leave hub', lenient)).stderr).to.contain('runs the control plane');
      await hub.run('mv /srv/mesh/control-plane.yaml /tmp');
      expect((await mesh('wait --all', lenient)).stderr).to.contain('would stop the control plane');
      await hub.run('mv /tmp/control-plane.yaml /srv/mesh');
      await ready();
    });

    it('re-keys a reinstalled node, and lets a dead one go with --force', async () => {
      await home.remove();
      home = await lab.boot('reinstalled', { node: false, runtime: 'podman', behind: nat });
      await home.loadImage('busybox');
      expect((await mesh('token create home', lenient)).stderr).to.contain('--replace');
      await home.run(lineIn(await mesh('token create home --replace')), slow);
      await ready();
      await eventually(async () => expect(await page()).to.equal('hello'), { timeout: 60_000, interval: 500 });
      await home.off();
      await mesh('leave home --force');
      expect((await mesh('get node home')).stdout).to.match(/invited/i);
    });
  });

  describe('on Arch with OpenRC', () => {
    let solo;
    const installed =
      'glibc gcc-libs util-linux wireguard-tools iproute2 nftables iputils dnsmasq caddy ca-certificates';

    before(async () => {
      solo = await lab.boot('solo', { node: false, base: 'openrc', os: 'arch', runtime: 'podman' });
      // Arch's way to rebuild the trust store, on a root that is Debian's.
      const rebuild = 'exec update-ca-certificates --fresh --localcertsdir /etc/ca-certificates/trust-source/anchors';
      await solo.run('cd /usr/bin && cat >update-ca-trust && chmod +x update-ca-trust', {
        input: `#!/bin/sh\n${rebuild}\n`,
      });
      // The lab has these programs from Debian, so pacman only needs to know their names.
      await pacmanRepository(
        solo,
        installed.split(' ').map((name) => ({ name, files: { [`usr/share/${name}.lab`]: '' } })),
      );
    });

    it('installs the package with pacman, and raises a mesh that survives a power cut', async () => {
      await solo.copy(built('.pkg.tar.zst'), '/tmp/meshwright.pkg.tar.zst');
      await solo.run('pacman -U --noconfirm /tmp/meshwright.pkg.tar.zst', slow);
      const { stdout } = await solo.run('mesh init --raise --packed --store /srv/mesh', slow);
      expect(stdout).to.match(/^AGE-SECRET-KEY-\w+$/);
      await solo.off();
      await solo.on();
      await eventually(() => solo.run('cd /srv/mesh && mesh wait --all --timeout 60s', slow), { timeout: 200_000 });
      expect((await solo.run('cd /srv/mesh && mesh ps')).stdout).to.contain('controllers');
    });

    it('takes the first node apart again', async () => {
      await solo.run('mesh host --leave', slow);
      await solo.run('! ls /etc/init.d/mesh-* && ! pgrep -x mesh && ! ip link show mesh0');
    });
  });
});
