import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { type Lab, type Machine, type Nat, openLab, type Outsider } from './lab.ts';
import { type Mesh, startMesh } from './mesh.ts';
import { byHand, conditionsOf, everywhere, lives } from './network-support.ts';

const patiently = { timeout: 120_000, interval: 500 };
const ports = { machine: 8001, mesh: 8002, lan: 8003, public: 8004 };
/** On the machine itself: opened by a module, by the Node, and by nothing. */
const own = { byModule: 9001, byNode: 9002, closed: 9003 };
const serve =
  'mkdir -p /w && echo hello >/w/index.html && head -c 8000000 /dev/urandom >/w/large && exec httpd -f -p 80 -h /w';

describe('one network on real machines', () => {
  let lab: Lab, mesh: Mesh, home: Nat, outsider: Outsider, neighbour: Outsider;
  /** The hub runs Docker and the control plane. The others are behind a NAT each; bee has Podman and OpenRC. */
  let hub: Machine, ace: Machine, bee: Machine, cat: Machine;
  const first = { first: 'true' };
  const nodes = { matchLabels: first };

  const hubNode = () =>
    resource(
      'Node',
      'hub',
      { endpoint: 'hub.example.test', adopted: false, firewall: [{ port: own.byNode, from: 'public' }] },
      first,
    );

  before(async () => {
    lab = await openLab('network');
    home = await lab.nat('home');
    const office = await lab.nat('office');
    [hub, ace, bee, outsider, neighbour] = await Promise.all([
      lab.boot('hub', { runtime: 'docker' }),
      lab.boot('ace', { runtime: 'docker', behind: home }),
      lab.boot('bee', { runtime: 'podman', base: 'openrc', behind: office }),
      lab.outsider('outsider'),
      lab.outsider('neighbour', { behind: home }),
    ]);
    await Promise.all([hub.loadImage('busybox'), ace.loadImage('busybox'), bee.loadImage('busybox')]);
    await Promise.all([ace.loadImage('postgres'), bee.loadImage('postgres')]);
    await Promise.all([ace, bee].map(learnHub));
    const web = {
      containers: { app: { image: 'busybox', command: ['sh', '-c', serve], init: true } },
      endpoints: Object.fromEntries(Object.keys(ports).map((reach) => [reach, { container: 'app', port: 80 }])),
      firewall: [{ port: own.byModule, from: 'mesh' }],
    };
    const endpoints = Object.fromEntries(Object.entries(ports).map(([reach, port]) => [reach, { reach, port }]));
    const idle = { containers: { app: { image: 'busybox', command: ['sleep', '9999'], init: true } } };
    const app = {
      requires: {
        'postgres-database': {
          env: { PGHOST: 'host', PGPORT: 'port', PGUSER: 'user', PGPASSWORD: 'password', PGDATABASE: 'database' },
        },
      },
      containers: { app: { image: 'postgres:17', command: ['sleep', '9999'], init: true } },
    };
    const store = {
      'hub.yaml': hubNode(),
      'ace.yaml': resource('Node', 'ace', { site: { name: 'home', address: `${ace.address}/24` } }, first),
      'bee.yaml': resource('Node', 'bee', {}, first),
      'wireguard.yaml': everywhere('wireguard', 'mesh-overlay'),
      'nftables.yaml': resource('Assignment', 'nftables', { module: 'nftables', nodes, holds: ['mesh-filter'] }),
      'dnsmasq.yaml': everywhere('dnsmasq', 'mesh-resolver'),
      'forwarding.yaml': resource('Assignment', 'hub', {
        module: 'hub',
        node: 'hub',
        holds: ['mesh-hub', 'mesh-ingress'],
      }),
      'web.yaml': resource('Assignment', 'web', { module: web, nodes, endpoints }),
      'rival.yaml': resource('Assignment', 'rival', { module: idle, nodes, team: 'rival' }),
      'db.yaml': resource('Assignment', 'db', {
        module: 'postgres',
        node: 'ace',
        endpoints: { sql: { reach: 'mesh' } },
      }),
      'app.yaml': resource('Assignment', 'app', { module: app, node: 'bee' }),
    };
    mesh = await startMesh(lab, { on: hub, store });
    await Promise.all([hub, ace, bee].map((machine) => mesh.join(machine)));
    await mesh.ready();
    for (const port of Object.values(own)) hub.spawn(`busybox httpd -f -p ${port} -h /etc`);
  });

  after(() => lab.close());

  function learnHub(machine: Machine) {
    return machine.run(`echo ${hub.address} hub.example.test >>/etc/hosts`);
  }

  /** Those of the ports at which a web server answers. */
  async function answering(from: Machine | Outsider, host: string, tried: number[]) {
    const script = tried
      .map((port) => `(curl -so /dev/null --noproxy '*' -m 3 http://${host}:${port}/ && echo ${port}) &`)
      .join('\n');
    return (await from.run(`${script}\nwait`)).stdout.split('\n').filter(Boolean).map(Number).sort();
  }

  async function containerOf(machine: Machine, assignment: string) {
    return (await machine.run(`${machine.runtime} ps --format '{{.Names}}' | grep ^mesh_${assignment}_`)).stdout;
  }

  async function inside(machine: Machine, assignment: string, line: string) {
    return machine.run([machine.runtime, 'exec', await containerOf(machine, assignment), 'sh', '-c', line], {
      reject: false,
    });
  }

  async function appUsesDatabase() {
    const { stdout, stderr } = await inside(bee, 'app', 'echo "$PGHOST"; PGCONNECT_TIMEOUT=5 psql -Atc "select 6 * 7"');
    expect(stdout, stderr).to.equal('ace.internal\n42');
  }

  it('lets an app behind one NAT use PostgreSQL behind another, through a hub that runs Docker', async () => {
    expect((await hub.run('iptables -S FORWARD')).stdout).to.include('-P FORWARD DROP');
    await eventually(appUsesDatabase, patiently);
  });

  it('carries a large transfer between containers, also where "too big" messages get lost', async () => {
    const lose =
      'table ip lossy { chain out { type filter hook output priority 0; icmp type destination-unreachable drop; }; }';
    await Promise.all([ace, bee].map((machine) => machine.run(['nft', lose])));
    const { stdout } = await inside(
      bee,
      'rival',
      `timeout 60 wget -qO- http://ace.internal:${ports.mesh}/large | wc -c`,
    );
    await Promise.all([ace, bee].map((machine) => machine.run('nft delete table ip lossy')));
    expect(stdout).to.equal('8000000');
  });

  it('admits each caller as far as each reach says, over IPv4 and IPv6', async () => {
    await hub.run('docker run -d --name theirs -p 8100:80 busybox httpd -f');
    const published = Object.values(ports);
    const all = [...published, 8100, ...Object.values(own)];
    const [outside, outside6, site, overlay, itself] = await Promise.all([
      answering(outsider, hub.address, all),
      answering(outsider, `[${hub.address6}]`, all),
      answering(neighbour, ace.address, published),
      answering(bee, 'hub.internal', all),
      answering(hub, '127.0.0.1', all),
    ]);
    expect(outside).to.deep.equal([ports.public, own.byNode]);
    expect(outside6).to.deep.equal(outside);
    expect(site).to.deep.equal([ports.lan, ports.public]);
    expect(overlay).to.deep.equal([ports.mesh, ports.lan, ports.public, own.byModule, own.byNode]);
    expect(itself).to.deep.equal(all);
    await hub.run('docker rm -f theirs');
  });

  it('admits by link, so a route to the overlay or to a bridge gets an outsider nowhere', async () => {
    const [address] = (await hub.run('getent hosts hub.internal')).stdout.split(/\s+/);
    const container = await addressOf(hub, 'web');
    await outsider.run(`ip route add 10.99.0.0/16 via ${hub.address} && ip route add ${container} via ${hub.address}`);
    const query = `require('dns').setServers(['${address}']);
      setTimeout(process.exit, 2000);
      require('dns').resolve4('hub.internal', (_, found) => found && console.log(found))`;
    const [overlay, bridge, answer] = await Promise.all([
      answering(outsider, address!, [ports.mesh, own.byModule]),
      answering(outsider, container, [80]),
      outsider.run([process.execPath, '-e', query]),
    ]);
    expect([overlay, bridge, answer.stdout]).to.deep.equal([[], [], '']);
  });

  async function addressOf(machine: Machine, assignment: string) {
    const format = '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}';
    return (await machine.run([machine.runtime, 'inspect', '--format', format, await containerOf(machine, assignment)]))
      .stdout;
  }

  it("keeps teams off each other's networks, but not off published ports, on Docker and Podman", async () => {
    await Promise.all(
      [hub, bee].map(async (machine) => {
        const fetch = (url: string) => `timeout 3 wget -qO- http://${url}/`;
        const direct = fetch(await addressOf(machine, 'web'));
        expect((await byHand(machine, 'mesh-default', direct)).stdout, machine.runtime).to.equal('hello');
        expect((await inside(machine, 'rival', direct)).stdout, machine.runtime).to.equal('');
        expect(
          (await inside(machine, 'rival', fetch(`${machine.name}.internal:${ports.mesh}`))).stdout,
          machine.runtime,
        ).to.equal('hello');
      }),
    );
  });

  it('finds nothing at fault, and then the layer that is', async () => {
    const { stdout } = await mesh.cli('doctor');
    expect(stdout).to.include("app's postgres-database from db answers").and.include('Nothing is at fault');

    await hub.run([
      'nft',
      'table ip theirs { chain through { type filter hook forward priority 0; iifname mesh0 oifname mesh0 drop; }; }',
    ]);
    const examined = await mesh.cli('doctor', 'bee', '-o', 'json', { reject: false });
    await hub.run('nft delete table ip theirs');
    const failed = JSON.parse(examined.stdout).items.filter(({ status }) => status === 'failed');
    expect(failed.map(({ check, layer }) => `${check} ${layer}`)).to.deep.equal(['reach hub', 'provision tunnel']);
    expect(examined.exitCode).to.equal(1);
  });

  it('adds a node and a route without restarting a container or ending a session', async () => {
    const before = await Promise.all([hub, ace, bee].map(lives));
    const sentToHub = async () =>
      Number((await ace.run('wg show mesh0 transfer | sort -nk 3 | tail -n 1 | cut -f 3')).stdout);
    const sent = await sentToHub();
    cat = await lab.boot('cat', { behind: home });
    await learnHub(cat);
    await mesh.save({
      'cat.yaml': resource('Node', 'cat', { site: { name: 'home', address: `${cat.address}/24` } }),
      'caddy.yaml': resource('Assignment', 'caddy', { module: 'caddy', node: 'hub', holds: ['mesh-proxy'] }),
      'route.yaml': resource('Route', 'files', { to: { node: 'hub', port: own.closed }, label: 'files' }),
    });
    await mesh.join(cat);
    await mesh.ready('node/cat');
    await eventually(async () => {
      expect((await inside(bee, 'rival', 'nslookup -type=a any.cat.internal.')).stdout).to.include('Address: 10.99.');
      await ace.run('ping -c 1 -w 2 cat');
      expect((await bee.run('curl -ks -m 5 https://files.hub.internal/hostname')).stdout).to.equal('hub');
    }, patiently);
    expect(await Promise.all([hub, ace, bee].map(lives))).to.deep.equal(before);
    // A peer that had been removed and added would count from nothing again.
    expect(await sentToHub())
      .to.be.at.least(sent)
      .and.above(8_000_000);
  });

  it('peers the nodes of one site directly', async () => {
    expect((await ace.run('wg show mesh0 endpoints')).stdout).to.include(`${cat.address}:51820`);
    await hub.cut();
    await ace.run('ping -c 1 -w 10 cat').finally(() => hub.mend());
  });

  it("runs its scripts on busybox's shell and tools too, and puts back a tunnel that was deleted", async () => {
    await bee.run('mkdir /run/busybox && busybox --install -s /run/busybox && ip link del mesh0');
    const scripts = ['overlay/overlay.sh tend', 'overlay/overlay.sh sync', 'overlay/overlay.sh probe'];
    scripts.push('filter/filter.sh load', 'filter/filter.sh check', 'resolver/check.sh now');
    const env = { PATH: '/run/busybox:/usr/sbin:/usr/bin', MESH_RUNTIME: 'podman', CONTAINERS: 'podman' };
    const { stdout, stderr } = await bee.run(scripts.map((script) => `sh /etc/mesh/${script}`).join(' && '), { env });
    expect([stdout, stderr]).to.deep.equal([
      'ok -\nok mesh-default\nok mesh-rival\nok podman\nisolated - 198.18.0.1',
      '',
    ]);
    await bee.run('ping -c 1 -w 20 ace');
  });

  it('undoes a change that cuts the machine off, and says so', async () => {
    await hub.run('nft delete table inet mesh');
    // Packets that are not tracked are never "established", so our filter drops the control plane's answers.
    await cat.run([
      'nft',
      'table ip untracked { chain in { type filter hook prerouting priority raw; tcp sport 7443 notrack; }; }',
    ]);
    await mesh.save({
      'cat-filter.yaml': resource('Assignment', 'cat-filter', {
        module: 'nftables',
        node: 'cat',
        holds: ['mesh-filter'],
      }),
    });
    await eventually(
      async () => expect((await conditionsOf(mesh, 'cat')).NetworkReady.reason).to.equal('Reverted'),
      patiently,
    );
    expect((await mesh.cli('describe', 'node', 'cat')).stdout).to.match(/undid a change to its filter/);
    expect((await cat.run('nft list table inet mesh')).stdout).not.to.include('policy drop');
    await cat.off();
  });

  it('has meanwhile put back a table that was flushed', async () => {
    await eventually(() => hub.run('nft list table inet mesh | grep -q "policy drop"'), patiently);
  });

  it('works again after a power cut, with no control plane', async () => {
    await Promise.all([hub, ace, bee].map((machine) => machine.off()));
    await Promise.all([hub, ace, bee].map((machine) => machine.on()));
    await eventually(appUsesDatabase, patiently);
    await eventually(async () => {
      expect(await answering(outsider, hub.address, Object.values(ports))).to.deep.equal([ports.public]);
      expect(
        (await byHand(ace, 'bridge', `timeout 5 wget -qO- http://any.bee.internal:${ports.mesh}/`)).stdout,
      ).to.equal('hello');
    }, patiently);
  });
});
