import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { resource } from '../support/memory-mesh.ts';
import { type Lab, type Machine, openLab } from './lab.ts';
import { type Mesh, startMesh } from './mesh.ts';
import { conditionsOf, everywhere, lives } from './network-support.ts';
import { variants } from './variants.ts';

const patiently = { timeout: 240_000, interval: 1000 };
const SEATS = { nftables: 'mesh-filter', wireguard: 'mesh-overlay', dnsmasq: 'mesh-resolver' };
const BIG = 2_000_000;

/** Serves a large file, and takes its time to end at SIGUSR1. */
const SERVER = `trap 'sleep 2; echo clean >>/data/stops; exit' USR1
  mkdir -p /tmp/www; head -c ${BIG} /dev/zero >/tmp/www/big; httpd -p 8080 -h /tmp/www
  while :; do sleep 0.2; done`;

describe('machines as they come', () => {
  let lab: Lab, mesh: Mesh, control: Machine;
  /** Docker 20.10, ufw, ssh.socket and an MTU of 1300; Docker 28, firewalld and DHCP; netavark 1.4. */
  let old: Machine, recent: Machine, pod: Machine;
  let all: Machine[];

  const until = (name: string, type: string, expected) =>
    eventually(async () => {
      const condition = (await conditionsOf(mesh, name))[type];
      expect(condition, `${type} of ${name}`).to.include(expected);
      return condition;
    }, patiently);
  const commandIn = (text: string) => /`((?:ufw|firewall-cmd) .*?)`/.exec(text)![1]!;
  const inWeb = async (machine: Machine, line: string, id = 'web') =>
    machine.run([machine.runtime, 'exec', await containerOf(machine, id), 'sh', '-c', line], { reject: false });
  const containerOf = async (machine: Machine, id: string) =>
    (await machine.run(`${machine.runtime} ps -q --filter label=mesh.id=${id}`)).stdout;

  /** A DNS server on a further address of the control machine, and the answer by which it is known. */
  const dnsAt = async (last: number) => {
    const address = `198.18.0.${last}`;
    await control.run(`ip address add ${address}/24 dev eth0`);
    const records = [`--host-record=control.example.test,${control.address}`, `--address=/shop.test/192.0.2.${last}`];
    const listen = ['--bind-interfaces', `--listen-address=${address}`, '--pid-file='];
    return control.spawn(['dnsmasq', '-k', '--no-resolv', '--no-hosts', '--local=/test/', ...listen, ...records]);
  };
  const dhcpWith = (dns: number) =>
    control.spawn([
      ...['dnsmasq', '-k', '--port=0', '--pid-file=', '--leasefile-ro', '--dhcp-authoritative', '--no-ping'],
      ...['--dhcp-range=198.18.0.0,static', `--dhcp-host=02:00:00:00:00:0d,${recent.address}`],
      ...['--dhcp-option=option:router,198.18.0.1', `--dhcp-option=option:dns-server,198.18.0.${dns}`],
    ]);
  let dns: Awaited<ReturnType<typeof dnsAt>>, dhcp: ReturnType<typeof dhcpWith>;

  before(async () => {
    lab = await openLab('variants');
    all = await Promise.all([
      lab.boot('control'),
      lab.boot('old', variants.old),
      lab.boot('recent', variants.recent),
      lab.boot('pod', variants.oldPodman),
    ]);
    [control, old, recent, pod] = all;
    all = all.slice(1);
    await dnsAt(200);
    dns = await dnsAt(201);
    dhcp = dhcpWith(201);
    await old.write('/etc/systemd/system/ssh.socket.d/port.conf', '[Socket]\nListenStream=\nListenStream=2222\n');
    await Promise.all([
      ...all.map((machine) => machine.loadImage('busybox')),
      ...[old, pod].map((machine) => machine.write('/etc/resolv.conf', 'nameserver 198.18.0.200\n')),
      old.run(`set -e; ip link set eth0 mtu 1300; systemctl daemon-reload; systemctl disable --now ssh.service
        systemctl enable --now ssh.socket; ufw allow 2222/tcp; ufw --force enable`),
      recent.run(`set -e; nmcli device set eth0 managed yes
        nmcli connection add type ethernet ifname eth0 con-name lan ipv4.method auto ipv6.method disabled
        nmcli connection up lan; grep -q 198.18.0.201 /etc/resolv.conf`),
    ]);
    const files = Object.entries(SEATS).map(([module, seat]) => [`${module}.yaml`, everywhere(module, seat)]);
    const nodes = all.map(({ name, address }, index) => [
      `${name}.yaml`,
      resource('Node', name, { endpoint: address, address: `10.99.0.${index + 1}`, adopted: false }),
    ]);
    const settings = resource('Mesh', 'lab', { link: 'https://control.example.test:7443' });
    mesh = await startMesh(lab, {
      on: control,
      store: { 'mesh.yaml': settings, ...Object.fromEntries([...files, ...nodes]) },
    });
    mesh.patience = 300;
    await Promise.all(all.map((machine) => mesh.join(machine)));
  });

  after(() => lab.close());

  it('names ufw when it drops the queries of containers, with rules that let them in', async () => {
    const { message, fix } = await until('old', 'Resolves', { status: 'False', reason: 'QueryFiltered' });
    expect(message).to.include('ufw');
    await old.run(commandIn(fix));
    await mesh.ready();
  });

  it('gives the rules that ufw and firewalld need for the tunnel', async () => {
    const { stdout } = await mesh.cli('doctor', 'pod', { reject: false });
    expect(stdout).to.include('old runs ufw').and.include('recent runs firewalld');
    for (const machine of [old, recent]) {
      await machine.run(commandIn(stdout.slice(stdout.indexOf(`${machine.name} runs`)).replace(/\s+/g, ' ')));
    }
    await eventually(() => mesh.cli('doctor'), patiently);
  });

  it('runs containers on each runtime, keeps teams apart, and warns of a limit that cannot be enforced', async () => {
    const app = { image: 'busybox', command: ['sh', '-c', SERVER], stopSignal: 'SIGUSR1', memory: '64Mi', cpus: 1 };
    const web = {
      containers: { app: { ...app, data: { state: { path: '/data' } }, health: { tcp: 8080 } } },
      endpoints: { web: { container: 'app', port: 8080 } },
    };
    await mesh.save({
      'web.yaml': resource('Assignment', 'web', { nodes: 'all', module: web, endpoints: { web: { reach: 'mesh' } } }),
      'other.yaml': resource('Assignment', 'other', {
        nodes: 'all',
        team: 'others',
        module: { containers: { app: { image: 'busybox', command: ['sleep', '9999'], init: true } } },
      }),
    });
    await mesh.ready();
    const format = '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}';
    for (const machine of all) {
      const { stdout } = await machine.run([
        machine.runtime,
        'inspect',
        '-f',
        format,
        await containerOf(machine, 'web'),
      ]);
      const line = `timeout 5 wget -q --spider http://${stdout}:8080/big`;
      expect((await inWeb(machine, line)).failed, `${machine.name}, itself`).to.equal(false);
      // Without our own rule, it is the runtime that must keep them apart.
      await machine.run('nft flush chain inet mesh teams');
      expect((await inWeb(machine, line, 'other')).failed, `${machine.name}, another team`).to.equal(true);
    }
    const assigned = await pod.run('sort -u /sys/class/net/meshb*/addr_assign_type');
    expect(assigned.stdout, "the bridges' hardware addresses are set, and so stay").to.equal('3');
    const enforces = (await old.read('/sys/fs/cgroup/cgroup.controllers')).includes('memory');
    const { stdout } = await mesh.cli('describe', 'assignment', 'web');
    expect(stdout.includes('cgroup_enable=memory')).to.equal(!enforces);
  });

  it("keeps what an image's user wrote to its volumes, on each runtime", async () => {
    const dockerfile = `FROM busybox
      RUN mkdir /state /cache && echo shipped >/state/seed && chown -R 1000 /state /cache
      VOLUME /cache
      USER 1000
      HEALTHCHECK --interval=2s CMD test -e /cache/starts
      CMD ["sh", "-c", "echo $ROUND | tee -a /state/starts >>/cache/starts && exec sleep 9999"]`;
    // A build would raise these limits, which a lab machine may have no right to do.
    const limits = '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n';
    await pod.write('/etc/containers/containers.conf.d/limits.conf', limits);
    const containers = { app: { build: 'app', init: true, data: { state: { path: '/state' } } } };
    const round = async (ROUND: string) => {
      await mesh.save({
        'modules/kept/module.yaml': resource('Module', 'kept', { containers, env: { ROUND: 'none' } }),
        'modules/kept/images/app/Dockerfile': dockerfile,
        'kept.yaml': resource('Assignment', 'kept', { module: 'kept', nodes: 'all', env: { ROUND } }),
      });
      await mesh.ready();
    };
    await round('one');
    await round('two');
    for (const machine of all) {
      const { stdout } = await inWeb(machine, 'id -u; cat /state/seed /state/starts /cache/starts', 'kept');
      expect(stdout.split('\n'), machine.name).to.eql(['1000', 'shipped', 'one', 'two', 'one', 'two']);
    }
  });

  it('makes a network again that the first release made in a way that netavark 1.4 rejects', async () => {
    await pod.run(`set -e; systemctl stop mesh-host; podman stop ${await containerOf(pod, 'other')}
      sed -i 's/"isolate": "true"/"isolate": "strict"/' /etc/containers/networks/mesh-others.json
      grep -q strict /etc/containers/networks/mesh-others.json; systemctl start mesh-host`);
    await eventually(async () => expect((await inWeb(pod, 'true', 'other')).failed).to.equal(false), patiently);
    await mesh.ready();
  });

  it('carries large answers to and from a container on a node with a small MTU', async () => {
    await control.run(`mkdir /srv/www && head -c ${BIG} /dev/zero >/srv/www/big && busybox httpd -p 8000 -h /srv/www`);
    const fetches: [Machine, string][] = [
      [old, 'control.example.test:8000'],
      [old, 'recent.internal:8080'],
      [old, 'pod.internal:8080'],
      [recent, 'old.internal:8080'],
      [pod, 'old.internal:8080'],
    ];
    for (const [machine, where] of fetches) {
      const { stdout } = await inWeb(machine, `timeout 60 wget -qO- http://${where}/big | wc -c`);
      expect(Number(stdout), `${machine.name} from ${where}`).to.equal(BIG);
    }
  });

  it('lets mDNS in, and no other packet to its port', async () => {
    const listener = pod.spawn([
      'node',
      '-e',
      `const s = require('dgram').createSocket('udp4');
      s.on('message', (text) => console.log(String(text))).bind(5353, () => s.addMembership('224.0.0.251', '${pod.address}'))`,
    ]);
    await eventually(async () => {
      await control.run([
        'bash',
        '-c',
        `echo direct >/dev/udp/${pod.address}/5353; echo multicast >/dev/udp/224.0.0.251/5353`,
      ]);
      expect(listener.log()).to.include('multicast');
    }, patiently);
    await listener.stop();
    expect(listener.log()).not.to.include('direct');
  });

  it('publishes port 53 beside the resolver, and both answer', async () => {
    const module = {
      containers: {
        app: {
          image: 'busybox',
          init: true,
          // The machine's own dnsmasq, as the image has no DNS server.
          volumes: ['/usr:/usr:ro', '/usr/lib:/lib:ro', '/usr/lib64:/lib64:ro'],
          command: ['/usr/sbin/dnsmasq', '--no-daemon', '--no-resolv', '--address=/pi.hole/192.0.2.53'],
        },
      },
      endpoints: { dns: { container: 'app', port: 53, protocol: 'udp' } },
    };
    await mesh.save({
      'hole.yaml': resource('Assignment', 'hole', { nodes: 'all', module, endpoints: { dns: { reach: 'public' } } }),
    });
    await mesh.ready();
    for (const machine of all) {
      expect((await control.run(`dig +short +noedns @${machine.address} pi.hole`)).stdout, machine.name).to.equal(
        '192.0.2.53',
      );
      expect((await machine.run('getent hosts any.pod.internal')).stdout).to.include('10.99.0.3');
      expect((await inWeb(machine, 'nslookup -type=a any.pod.internal.')).stdout, machine.name).to.include('10.99.0.3');
    }
  });

  it('says that its upstream is gone, and follows DHCP to another while the control plane is away', async () => {
    await Promise.all([dns.stop(), dhcp.stop()]);
    const { stdout, exitCode } = await mesh.cli('doctor', 'recent', { reject: false });
    expect([exitCode, stdout.includes('[upstream]'), stdout.includes('198.18.0.201')], stdout).to.eql([1, true, true]);

    await mesh.stop();
    [dns, dhcp] = [await dnsAt(202), dhcpWith(202)];
    await recent.run('nmcli connection up lan');
    await eventually(async () => {
      expect((await inWeb(recent, 'nslookup -type=a shop.test.')).stdout).to.include('192.0.2.202');
    }, patiently);
    await mesh.start();
    await eventually(async () => {
      expect(await recent.read('/etc/resolv.conf')).to.include('nameserver 127.0.0.1\nnameserver 198.18.0.202\n');
    }, patiently);
    await mesh.ready();
  });

  it("asks Tailscale's resolver for its own names only, since that passes the others back to us", async () => {
    // As tailscaled does without systemd-resolved: it takes resolv.conf over, and forwards to what it found there.
    await pod.run(
      'ip address add 100.100.100.100/32 dev lo && cp /etc/resolv.conf /etc/resolv.pre-tailscale-backup.conf',
    );
    const magic = pod.spawn([
      ...['dnsmasq', '-k', '--no-resolv', '--pid-file=', '--bind-interfaces', '--listen-address=100.100.100.100'],
      ...['--server=127.0.0.1', '--address=/tail0.ts.net/100.64.0.7', '--log-queries', '--log-facility=-'],
    ]);
    await pod.write('/etc/resolv.conf', 'nameserver 100.100.100.100\nsearch tail0.ts.net\n');
    await eventually(async () => {
      expect((await pod.run('dig +short @127.0.0.1 nas.tail0.ts.net')).stdout).to.equal('100.64.0.7');
    }, patiently);
    expect((await pod.run('dig +short @127.0.0.1 new.shop.test')).stdout).to.equal('192.0.2.200');
    expect(magic.log()).not.to.include('new.shop.test');
    await mesh.ready();
    await magic.stop();
  });

  it('stops containers cleanly at a poweroff, starts them at the next boot, and keeps ssh.socket open', async () => {
    await old.run([
      'docker',
      'run',
      '-d',
      '--name=theirs',
      '--restart=unless-stopped',
      '--stop-signal=USR1',
      '--volume=/srv/theirs:/data',
      'busybox',
      'sh',
      '-c',
      SERVER,
    ]);
    await Promise.all(
      all.map(async (machine) => {
        await machine.shutDown();
        expect(await machine.read('/var/lib/mesh/data/web/state/stops'), machine.name).to.equal('clean\n');
        // So that it is the boot that starts them, and not the host.
        await machine.write(
          '/etc/systemd/system/mesh-host.service.d/off.conf',
          '[Unit]\nConditionPathExists=/run/go\n',
        );
        await machine.on();
        await eventually(async () => expect(await lives(machine)).to.have.length(machine === old ? 5 : 4), patiently);
        await machine.run('touch /run/go && systemctl start mesh-host');
      }),
    );
    expect(await old.read('/srv/theirs/stops')).to.equal('clean\n');
    await until('old', 'Linked', { status: 'True' });
    await mesh.ready();
    expect((await control.run(`busybox nc -w 10 ${old.address} 2222 </dev/null`)).stdout).to.include('SSH-2.0');
    expect((await mesh.cli('describe', 'node', 'old')).stdout).to.include('2222/tcp from public');
  });
});
