import { expect } from 'chai';
import { assignment, caddy, ingress, node, onWebNodes, route } from '../controllers/routes/stores.ts';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { openLab } from './lab.ts';
import { startMesh } from './mesh.ts';
import { acrossReloads, ask, startProgram, underLoad, web } from './web.ts';

const ROOT = '/etc/mesh/root.crt';
const selfSigned = (path, name) => `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 9 \
  -subj /CN=lab -addext subjectAltName=${name} -keyout ${path}.key -out ${path}.crt`;

describe('routes', () => {
  let lab, mesh, hub, ace, bee, outsider;
  const nodeOf = (machine, spec = {}) =>
    node(
      machine.name,
      { endpoint: machine.address, publicDomain: 'example.org', adopted: false, ...spec },
      machine === hub ? {} : { role: 'web' },
    );
  const answers = (place, to, name, body, ...options) =>
    eventually(async () => expect(await ask(place, to.address, name, ...options)).to.eql({ status: 200, body }), {
      timeout: 60_000,
      interval: 300,
    });

  /** Starts pebble, for which every name is at `ace`, and gives the Mesh that uses it. */
  async function startAcme() {
    await hub.addTool('pebble');
    await hub.run(selfSigned('/opt/pebble', `IP:${hub.address}`));
    const files = { certificate: '/opt/pebble.crt', privateKey: '/opt/pebble.key' };
    const pebble = { listenAddress: ':14000', managementListenAddress: ':15000', httpPort: 80, tlsPort: 443, ...files };
    await hub.write('/opt/pebble.json', JSON.stringify({ pebble }));
    const off = ['-http01', '', '-https01', '', '-tlsalpn01', '', '-defaultIPv6', ''];
    hub.spawn(['pebble-challtestsrv', '-defaultIPv4', ace.address, ...off]);
    const env = { PEBBLE_VA_NOSLEEP: '1', PEBBLE_WFE_NONCEREJECT: '0' };
    hub.spawn(['pebble', '-config', '/opt/pebble.json', '-dnsserver', '127.0.0.1:8053'], { env });
    const acme = { directory: `https://${hub.address}:14000/dir`, ca: await hub.read('/opt/pebble.crt') };
    return { 'mesh.yaml': resource('Mesh', 'lab', { acme }) };
  }

  before(async () => {
    lab = await openLab('routes');
    [hub, ace, bee] = await Promise.all([
      lab.boot('hub'),
      lab.boot('ace', { runtime: 'docker' }),
      lab.boot('bee', { runtime: 'docker' }),
    ]);
    outsider = await lab.outsider('stranger');
    // Debian's Caddy on hub and bee, and a current one on ace: each relays to the other.
    await Promise.all([ace.addTool('caddy'), ace.loadImage('busybox'), bee.loadImage('busybox')]);
    await startProgram(ace, 'echo', '5000');
    const store = {
      ...(await startAcme()),
      ...Object.assign({}, ...[hub, ace, bee].map((machine) => nodeOf(machine))),
      ...ingress('hub'),
      ...caddy,
      ...assignment('authority', { module: 'authority', nodes: 'all' }),
      ...assignment('dnsmasq', { module: 'dnsmasq', node: 'bee', holds: ['mesh-resolver'] }),
      ...web('web', { node: 'ace', reach: 'public' }),
      ...web('shared', onWebNodes),
      ...route('echo', { to: { node: 'ace', port: 5000 }, reach: 'public' }),
    };
    mesh = await startMesh(lab, { store, on: hub });
    await Promise.all([hub, ace, bee].map((machine) => mesh.join(machine)));
    await mesh.ready();
  });
  after(() => lab?.close());

  it("answers a container on a third node at the serving node's name, with a certificate that verifies", async () => {
    const mounts = ['/usr:/usr', '/usr/lib:/lib', '/usr/lib64:/lib64', `${ROOT}:/root.crt`].flatMap((it) => [
      '-v',
      `${it}:ro`,
    ]);
    const curl = ['curl', '-fsS', '--cacert', '/root.crt', 'https://web.hub.internal/'];
    expect((await bee.run(['docker', 'run', '--rm', ...mounts, 'busybox', ...curl])).stdout).to.equal('1 on ace');
    expect((await bee.run('curl -fsS https://web.hub.internal/')).stdout).to.equal('1 on ace');
  });

  it("shows the ACME server's reason where a public name does not lead to its serving node", async () => {
    const described = async () => (await mesh.cli('describe', 'route', 'web')).stdout;
    await eventually(
      async () =>
        expect(await described())
          .to.include(`${ace.address}:`)
          .and.include('authorization failed'),
      { interval: 500 },
    );
    expect(await described()).to.include(`web.example.org A ${hub.address}`);
  });

  it('publishes no port, and binds only the relay port on a relay', async () => {
    expect((await ace.run('docker ps --format {{.Ports}}')).stdout.trim()).to.equal('');
    expect((await ace.run("ss -Hltunp | awk '/caddy/ {print $5}'")).stdout).to.equal('*:8443');
    expect((await ace.run('stat -c %a /var/lib/mesh/proxy')).stdout).to.equal('700');
  });

  it('refuses outsiders a mesh route, whatever they say of themselves', async () => {
    const inside = ['-H', `X-Forwarded-For: ${bee.address}`, '-H', `X-Real-Ip: ${bee.address}`];
    for (const host of ['shared.hub.internal', 'SHARED.hub.internal:443']) {
      expect(
        (await ask(outsider, hub.address, 'web.hub.internal', '-k', '-H', `Host: ${host}`, ...inside)).status,
      ).to.equal(403);
    }
    const steered = ['-k', '-H', 'Mesh-Route: shared/http'];
    expect(
      JSON.parse((await ask(outsider, hub.address, 'echo.hub.internal', ...steered)).body).headers,
    ).not.to.have.property('mesh-route');
    const relay = ['--connect-to', `::${ace.address}:8443`];
    expect((await ask(outsider, ace.address, 'relay.mesh.invalid', ...steered, ...relay)).status).to.equal(0);
    expect((await ask(bee, hub.address, 'shared.hub.internal')).status).to.equal(200);
  });

  it("shows the app its client's address and the name that was asked for", async () => {
    const { body } = await ask(outsider, hub.address, 'echo.hub.internal', '-k', '-H', 'X-Forwarded-For: 192.0.2.1');
    const { address } = outsider;
    expect(JSON.parse(body).headers).to.include({
      host: 'echo.hub.internal',
      'x-forwarded-for': address,
      'x-real-ip': address,
      'x-forwarded-proto': 'https',
    });
  });

  it('passes large uploads, streams and WebSockets', async () => {
    const [sum] = (await bee.run('head -c 50000000 /dev/urandom | tee /opt/upload | sha256sum')).stdout.split(' ');
    expect(JSON.parse((await bee.run('curl -fsS -T /opt/upload https://echo.hub.internal/')).stdout).sha256).to.equal(
      sum,
    );
    const stream = bee.spawn('curl -fsSN https://echo.hub.internal/stream');
    await eventually(() => expect(stream.log()).to.equal('first\n'));
    await bee.run('curl -fsS https://echo.hub.internal/finish');
    await eventually(() => expect(stream.log()).to.equal('first\nlast\n'));
    const got = await underLoad(bee, [hub.address, 'web.hub.internal', 'echo.hub.internal'], () => mesh.ready());
    expect(got).to.include({ 'socket echo': 1 });
  });

  it('loses no request while routes come and go', async () => {
    const got = await underLoad(bee, [hub.address, 'web.hub.internal'], async () => {
      for (const label of ['one', 'two', 'three']) {
        await mesh.save(route('extra', { to: { node: 'ace', port: 5000 }, label }));
        await mesh.ready('route/extra');
        await mesh.save({ 'route-extra.yaml': null });
        await mesh.deleted('route/extra');
      }
    });
    expect(acrossReloads(got)).to.have.all.keys('200 1 on ace');
  });

  it('shares the load, and skips an instance that is dead', async () => {
    const bodies = async () =>
      new Set(
        (await hub.run('for i in 1 2 3 4 5 6; do curl -sS https://shared.hub.internal/; done')).stdout.split('\n'),
      );
    await eventually(async () => expect(await bodies()).to.have.all.keys('1 on ace', '1 on bee'));
    await bee.cut();
    await eventually(async () =>
      expect(
        (await hub.run('curl -sS -m 1 https://shared.hub.internal/ https://shared.hub.internal/')).stdout,
      ).to.equal('1 on ace\n1 on ace'),
    );
    expect(await bodies()).to.have.all.keys('1 on ace');
    await bee.mend();
    await eventually(async () => expect(await bodies()).to.have.all.keys('1 on ace', '1 on bee'));
  });

  it('refuses a relay target that has another certificate, even one of the mesh', async () => {
    const dnat = `tcp dport 8443 ip daddr ${ace.address} dnat to ${bee.address}`;
    await mesh.save(route('pinned', { to: { node: 'ace', port: 5000 } }));
    await mesh.ready('route/pinned');
    await hub.run(`nft 'table ip astray { chain out { type nat hook output priority -100; ${dnat}; }; }'`);
    expect((await ask(hub, hub.address, 'pinned.hub.internal')).status).to.equal(502);
    expect((await hub.run('journalctl -u mesh-proxy -n 20')).stdout).to.include('x509');
    await hub.run('nft delete table ip astray');
    expect((await ask(hub, hub.address, 'pinned.hub.internal')).status).to.equal(200);
  });

  it('refuses only the routes of an edge whose port 443 is taken', async () => {
    const server = bee.spawn('busybox httpd -f -p 443');
    await mesh.save({ ...nodeOf(bee, { ingress: { mode: 'edge' } }) });
    await eventually(
      async () => expect((await mesh.cli('describe', { reject: false })).stdout).to.include('needs port 443'),
      { timeout: 90_000, interval: 500 },
    );
    await server.stop();
    await answers(hub, hub, 'shared.hub.internal', '1 on ace');
    await mesh.save(nodeOf(bee));
  });

  it('changes the internal name and keeps the public one when the ingress moves, and gets a certificate for it', async () => {
    await mesh.save(ingress('ace'));
    await eventually(
      async () => {
        await mesh.cli('confirm', '--yes', { reject: false });
        await mesh.cli('wait', '--all', '--timeout', '10s');
      },
      { timeout: 120_000 },
    );
    await ace.write('/opt/acme.crt', (await hub.run(`curl -fsSk https://127.0.0.1:15000/roots/0`)).stdout);
    await answers(ace, ace, 'web.example.org', '1 on ace', '--cacert', '/opt/acme.crt');
    const both = new Set(
      (await bee.run('for i in 1 2 3 4; do curl -sS https://shared.ace.internal/; done')).stdout.split('\n'),
    );
    expect(both).to.have.all.keys('1 on ace', '1 on bee');
    const hosts = await bee.read('/etc/hosts');
    expect(hosts).to.include('web.ace.internal').and.include('web.example.org');
    expect(hosts).not.to.match(/web\.hub\.internal|example\.org\.internal/);
    await eventually(
      async () =>
        expect((await mesh.cli('describe', 'route', 'echo')).stdout).to.match(/echo\.example\.org is certified until/),
      { timeout: 90_000, interval: 1000 },
    );
  });

  it("lets an edge on Debian's Caddy get a certificate, and keep a private name under a real domain private", async () => {
    await hub.run(`curl -fsS -d '{"ip":"${bee.address}"}' http://127.0.0.1:8055/set-default-ipv4`);
    await hub.run(selfSigned('/opt/own', 'DNS:own.example.com'));
    await mesh.cli('secret', 'set', 'own', { input: (await hub.run('cat /opt/own.crt /opt/own.key')).stdout });
    const to = { assignment: 'blog', endpoint: 'http' };
    await mesh.save({
      ...nodeOf(bee, { ingress: { mode: 'edge' } }),
      ...web('blog', { node: 'bee', reach: 'public' }),
      ...route('own', { to, hosts: ['own.example.com'], tls: { secret: 'own' } }),
    });
    await mesh.ready();
    await answers(ace, bee, 'blog.example.org', '1 on bee', '--cacert', '/opt/acme.crt');
    await answers(hub, bee, 'own.example.com', '1 on bee', '--cacert', '/opt/own.crt');
    expect((await ask(outsider, bee.address, 'own.example.com', '-k')).status).to.equal(403);
    expect((await bee.run('ls /var/lib/mesh/proxy/storage/certificates/*')).stdout).to.equal('blog.example.org');
  });

  it('takes the root out of the trust store again', async () => {
    await mesh.save({ 'authority.yaml': null });
    await eventually(
      async () => {
        await mesh.cli('confirm', '--yes', { reject: false });
        expect((await ask(hub, bee.address, 'blog.bee.internal')).body).to.include('certificate');
      },
      { timeout: 60_000, interval: 500 },
    );
    expect((await hub.run('find /etc/ssl /usr/local/share -name "meshwright*" -o -xtype l')).stdout).to.equal('');
  });
});
