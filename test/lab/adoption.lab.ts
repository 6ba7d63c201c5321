import { expect } from 'chai';
import { decodeToken, encodeToken } from '../../runtime/protocol/link/token.ts';
import { eventually } from '../support/eventually.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { lineIn } from './release.ts';

const head = (kind, name) => `apiVersion: mesh/v1\nkind: ${kind}\nmetadata: {name: ${name}}\n`;
const node = (spec = '') => `${head('Node', 'busy')}spec: {${spec}}\n`;
const banner = {
  'banner/module.yaml': head('Module', 'banner'),
  'banner/files/etc/motd': 'from the mesh\n',
  'banner.yaml': `${head('Assignment', 'banner')}spec: {module: banner, node: busy}\n`,
};
const caddyfile = `{
  admin off
  auto_https disable_redirects
  skip_install_trust
}
:80 {
  respond "own site"
}
https://own.test {
  tls internal
  respond "own secure site"
}
`;
const firewall = `table inet own {
  chain input { type filter hook input priority 0; tcp dport 2323 drop; }
}`;
const slow = { timeout: 280_000 };
const lenient = { ...slow, reject: false };

describe('adopting a busy machine', () => {
  let lab, mesh, busy, original;
  const out = async (command) => (await busy.run(command)).stdout;
  const snapshot = async () => ({
    etc: (await out("find /etc -printf '%p %y %m %U:%G %l\\n' -type f -exec sha256sum {} + | sort")).split('\n'),
    firewall: await out('nft --stateless list ruleset'),
    containers: await out("podman ps -a --format '{{.ID}} {{.State}} {{.StartedAt}}'; podman network ls -q"),
    links: await out('ls /sys/class/net'),
    server: await out('systemctl show -P InvocationID caddy'),
  });
  const fetch = async (...args) => (await mesh.machine.run(['curl', '-fsSk', '-m', '10', ...args])).stdout;
  const ownServicesAnswer = async () => {
    expect(await fetch(`http://${busy.address}/`)).to.equal('own site');
    expect(await fetch('--resolve', `own.test:443:${busy.address}`, 'https://own.test/')).to.equal('own secure site');
    expect(await fetch(`http://${busy.address}:8080/`)).to.equal('own container');
  };
  const described = async () => (await mesh.cli('describe', 'node', 'busy', { reject: false })).stdout;
  const isUntouched = async () => {
    expect(await snapshot()).to.deep.equal(original);
    await busy.run('test ! -e /var/lib/mesh && test ! -e /usr/local/bin/mesh && ! ls -d /var/tmp/.mesh*');
  };

  before(async () => {
    lab = await openLab('adoption');
    const [control, machine] = await Promise.all([
      lab.boot('control'),
      lab.boot('busy', { node: false, runtime: 'podman' }),
    ]);
    busy = machine;
    await busy.loadImage('busybox');
    await busy.write('/etc/caddy/Caddyfile', caddyfile);
    await busy.write('/etc/motd', 'its own greeting\n');
    await busy.run('nft -f -', { input: firewall });
    const serve = 'echo own container >/var/www/index.html && exec httpd -f -h /var/www';
    await busy.run(`systemctl start caddy && podman run -d --init --name own -p 8080:80 busybox:1 sh -c '${serve}'`);
    await control.run('mesh init --store /srv/store --state /srv/state');
    mesh = await startMesh(lab, { on: control, store: { 'busy.yaml': node(), ...banner } });
    await eventually(ownServicesAnswer, { timeout: 60_000 });
    original = await snapshot();
  });

  after(() => lab?.close());

  it('says what is wrong with a token, a key or an address, and leaves the machine as it was', async () => {
    const made = await mesh.cli('token', 'create', 'busy');
    const [line, token] = [lineIn(made), decodeToken(made.stdout)];
    const withToken = (changes) => line.replace(made.stdout, encodeToken({ ...token, ...changes }));
    const otherPin = Buffer.alloc(32).toString('base64');
    const cases = {
      'mistyped or cut short': line.slice(0, -3),
      'for another mesh': withToken({ mesh: '0123456789abcdef' }),
      'is not known': withToken({ secret: 'AAAA' }),
      expired: withToken({ expires: 1 }),
      'does not match pinned public key': line.replace(token.pin, otherPin),
      'cannot be reached': withToken({ link: `https://${mesh.machine.address}:7444` }),
      'onnect to': line.replace(':7443', ':7444'),
    };
    for (const [cause, command] of Object.entries(cases)) {
      const { exitCode, stderr } = await busy.run(command, lenient);
      expect(stderr).to.contain(cause);
      expect(exitCode, cause).to.equal(2);
    }
    await isUntouched();
  });

  it('says what to install on another architecture', async () => {
    await busy.write('/opt/other/uname', '#!/bin/sh\necho riscv64\n');
    const line = lineIn(await mesh.cli('token', 'create', 'busy'));
    const { stderr } = await busy.run(`PATH=/opt/other:$PATH; ${line}`, lenient);
    expect(stderr).to.contain('this machine is riscv64').and.contain('Install Node');
    await isUntouched();
  });

  it('joins with an executable that the npm package built, says what it found, and holds what would intrude', async () => {
    const line = lineIn(await mesh.cli('token', 'create', 'busy'));
    const { stderr } = await busy.run(line, slow);
    expect(stderr)
      .to.match(/caddy listens on ports 80, 443/)
      .and.contain('containers of its own: own');
    await mesh.ready('assignment/wireguard', 'assignment/caddy', 'assignment/authority');
    await eventually(async () => expect(await described()).to.match(/-its own greeting\n\s*\+from the mesh/), slow);
    expect(await described())
      .to.contain('would filter what reaches it')
      .and.contain('would become its resolver');
    expect(await busy.read('/etc/motd')).to.equal('its own greeting\n');
    await ownServicesAnswer();
    expect((await busy.run(line, lenient)).stderr).to.contain('has already joined');
  });

  it('lets in what the Node lists as taken', async () => {
    const open = [80, 443, 8080].map((port) => `{port: ${port}, from: public}`);
    await mesh.save({ 'busy.yaml': node(`taken: [banner, dnsmasq, nftables], firewall: [${open}]`) });
    await mesh.ready();
    expect(await busy.read('/etc/motd')).to.equal('from the mesh\n');
    await busy.run('getent hosts anything.busy.internal && nft list tables | grep mesh');
    await ownServicesAnswer();
  });

  it('has its /etc, firewall and containers as before once it has left', async () => {
    await mesh.cli('leave', 'busy', slow);
    await eventually(() => busy.run('test ! -e /var/lib/mesh/host && ! pgrep -x mesh'), { timeout: 60_000 });
    expect(await snapshot()).to.deep.equal(original);
    await ownServicesAnswer();
  });

  it("replaces no other program called mesh, and joins with the machine's own Node where there is no glibc", async () => {
    await busy.copy(process.execPath, '/usr/local/bin/node');
    await busy.write('/opt/musl/getconf', '#!/bin/sh\nexit 1\n');
    await busy.write('/usr/local/bin/mesh', '#!/bin/sh\necho mine\n');
    await mesh.save({ 'busy.yaml': node(), 'banner.yaml': null });
    const line = `PATH=/opt/musl:$PATH; ${lineIn(await mesh.cli('token', 'create', 'busy'))}`;
    expect((await busy.run(line, lenient)).stderr).to.contain('is in the way');
    await busy.run('test "$(mesh)" = mine && rm /usr/local/bin/mesh');
    await busy.run(line, slow);
    await mesh.ready('assignment/wireguard');
    expect(await out('head -n 1 /usr/local/bin/mesh')).to.equal('#!/usr/bin/env node');
  });
});
