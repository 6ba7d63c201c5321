import { expect } from 'chai';
import { eventually } from '../support/eventually.ts';
import { containersOf, idle, inside, oneNode } from './image-support.ts';

const patiently = (attempt) => eventually(attempt, { timeout: 90_000, interval: 200 });
const bb = (more = {}) => ({ image: 'busybox', command: idle, ...more });
const script = (line, more = {}) => bb({ command: ['sh', '-c', line], init: true, ...more });
const serving = (word, port = 80, more = {}) =>
  script(`echo ${word} >/tmp/index.html; exec httpd -f -p ${port} -h /tmp`, { health: { tcp: port }, ...more });

for (const runtime of ['docker', 'podman'] as const) {
  describe(`a container's fields on ${runtime}`, () => {
    let lab, ace, mesh, save, deploy, described, cli;
    const sh = (role, line) => inside(ace, role, line);
    const get = (role, url) => sh(role, `timeout 3 wget -qO- ${url} 2>/dev/null || echo nothing`);

    before(async () => ({ lab, ace, mesh, save, deploy, described, cli } = await oneNode('fields', runtime)));
    after(() => lab?.close());

    it('let a sibling that looked a name up once reach each successor', async () => {
      await deploy('pair', { front: bb(), api: serving('one') });
      const address = await sh('pair/front', "ping -c1 -W1 api 2>&1 | sed -n '1s/.*(\\(.*\\)).*/\\1/p'");
      expect(await get('pair/front', address)).to.equal('one');
      for (const word of ['two', 'three', 'one']) {
        await deploy('pair', { front: bb(), api: serving(word) });
        expect([await get('pair/front', address), await get('pair/front', 'api')]).to.eql([word, word]);
      }
      await cli(`restart ${await containersOf(ace, 'pair', 'api')}`);
      await patiently(async () => expect(await get('pair/front', address)).to.equal('one'));
    });

    it('run one container once a release, with nothing else on its data, and again only if it failed', async () => {
      const data = { log: { path: '/log' } };
      const release = (N, migrate = 'true') => ({
        migrate: script(`echo migrate ${N} >>/log/all; ${migrate}`, { once: true, data }),
        app: script(
          `trap 'echo stop ${N} >>/log/all; exit' TERM; echo start ${N} >>/log/all; while :; do sleep 0.1; done`,
          { dependsOn: ['migrate'], data },
        ),
        front: bb({ dependsOn: ['app'] }),
      });
      const log = async () => (await ace.read('/var/lib/mesh/data/steps/log/all')).trim().split('\n');
      await save('steps', release(1, 'test -e /log/mended || { echo no table >&2; exit 3; }'));
      await patiently(async () =>
        expect(await described('steps'))
          .to.contain('exited with 3')
          .and.contain('no table'),
      );
      expect(await containersOf(ace, 'steps')).to.eql([]);
      await ace.run('touch /var/lib/mesh/data/steps/log/mended');
      await mesh.ready('assignment/steps');
      const front = await containersOf(ace, 'steps', 'front');
      await ace.run(`: >/var/lib/mesh/data/steps/log/all; ${runtime} container prune -f; systemctl restart mesh-host`);
      await deploy('steps', release(2));
      expect(await log()).to.eql(['stop 1', 'migrate 2', 'start 2']);
      expect(await containersOf(ace, 'steps', 'front')).to.eql(front);
    });

    it('keep a fixed address through a replacement, and take no range that the machine uses', async () => {
      const module = (subnet) => ({ module: { networks: { dns: { subnet } } } });
      const pair = (word) => ({
        front: bb({ networks: ['dns'] }),
        api: serving(word, 80, { networks: ['dns'], addresses: { dns: '172.30.7.6' } }),
      });
      for (const word of ['one', 'two']) {
        await deploy('fixed', pair(word), module('172.30.7.0/29'));
        expect(await get('fixed/front', '172.30.7.6')).to.equal(word);
      }
      await save('greedy', { app: bb({ networks: ['dns'] }) }, module(`${ace.address.replace(/\d+$/, '0')}/25`));
      await patiently(async () => expect(await described('greedy')).to.contain('which this machine uses'));
    });

    it("hide the image's files with a tmpfs below mounted ones", async () => {
      await deploy('hidden', { app: bb({ tmpfs: ['/var'], volumes: ['/etc/os-release:/var/ours:ro'] }) });
      expect(await sh('hidden/app', 'ls /var')).to.equal('ours');
    });

    it('never run two of a singleton', async () => {
      const since = (await ace.run('date +%s')).stdout;
      await deploy('bot', { app: bb({ env: { N: '1' } }) });
      await deploy('bot', { app: bb({ env: { N: '2' }, singleton: true }) });
      await deploy('bot', { app: bb({ env: { N: '3' }, singleton: true }) });
      const until = runtime === 'docker' ? '--until "$(date +%s.%N)"' : '--stream=false';
      const events = await cli(
        `events --since ${since} ${until} --filter label=mesh.role=bot/app --format {{.Status}}`,
      );
      expect(events.match(/^(start|die)/gm)).to.eql(['start', 'die', 'start', 'die', 'start']);
    });

    it("share another's network, through its replacement and its restart", async () => {
      const module = { endpoints: { web: { container: 'app', port: 81 } } };
      const spec = { module, endpoints: { web: { reach: 'machine', port: 8081 } } };
      const release = (word) => ({ vpn: serving(word), app: serving('app', 81, { networkOf: 'vpn' }), other: bb() });
      const seen = async () => [
        await get('tunnel/app', '127.0.0.1'),
        await get('tunnel/other', 'app:81'),
        (await ace.run('curl -sm 3 127.0.0.1:8081')).stdout,
      ];
      await deploy('tunnel', release('one'), spec);
      expect(await seen()).to.eql(['one', 'app', 'app']);
      await deploy('tunnel', release('two'), spec);
      expect(await seen()).to.eql(['two', 'app', 'app']);
      await cli('stop mesh_tunnel_vpn');
      await patiently(async () => expect(await seen()).to.eql(['two', 'app', 'app']));
    });

    it('keep networks apart, shut an internal one in, and join teams by name', async () => {
      const outside = await lab.boot(`outside`);
      outside.spawn(['node', '-e', 'require("http").createServer((_, it) => it.end("outside")).listen(80)']);
      const networks = { back: { internal: true }, shared: { external: true } };
      await deploy(
        'shop',
        {
          web: serving('web', 80, { networks: ['shared', 'back'] }),
          db: serving('db', 80, { networks: ['back'] }),
          cron: bb(),
        },
        { module: { networks }, joins: ['shared'] },
      );
      await deploy('gate', { app: bb() }, { joins: ['shared'] });
      await patiently(async () => expect(await get('shop/web', outside.address)).to.equal('outside'));
      const tries = [
        ['shop/web', 'db'],
        ['gate/app', 'web'],
        ['shop/db', outside.address],
        ['gate/app', 'db'],
        ['shop/cron', 'db'],
      ];
      expect(await Promise.all(tries.map(([from, to]) => get(from, to)))).to.eql([
        'db',
        'web',
        'nothing',
        'nothing',
        'nothing',
      ]);
    });

    it('give the rest their effect', async () => {
      ace.spawn(['node', '-e', 'require("http").createServer((_, it) => it.end("machine")).listen(8090)']);
      const app = serving('range', 7002, {
        hosts: { 'host.docker.internal': 'host-gateway' },
        labels: { 'com.example.note': 'a, "b"' },
        dnsSearch: ['example.org'],
        dnsOptions: ['ndots:2'],
        domainname: runtime === 'docker' ? 'example.net' : undefined,
        macAddress: '02:42:ac:11:00:42',
        oomScoreAdj: 500,
        tty: true,
        stdinOpen: true,
        volumes: [{ source: '/srv/made/here', target: '/made', createHostPath: true }],
        logging: { options: { 'max-size': '1m' } },
      });
      const module = { endpoints: { many: { container: 'app', port: '7000-7003' } } };
      const watcher = bb({ pid: 'host', ipc: 'host', uts: 'host', dns: ['192.0.2.53'] });
      await deploy('rest', { app, watcher }, { module, endpoints: { many: { reach: 'machine', port: 9000 } } });
      expect((await ace.run('curl -sm 3 127.0.0.1:9002')).stdout).to.equal('range');
      await patiently(async () => expect(await get('rest/app', 'host.docker.internal:8090')).to.equal('machine'));
      const seen = await sh(
        'rest/app',
        'cat /etc/resolv.conf /proc/sys/kernel/domainname /sys/class/net/*/address /proc/1/oom_score_adj; readlink /proc/1/fd/0; ls -d /made',
      );
      for (const sign of [
        'example.org',
        'ndots:2',
        runtime === 'docker' ? 'example.net' : '(none)',
        '02:42:ac:11:00:42',
        '\n500\n',
        '/dev/pts/0',
        '/made',
      ])
        expect(seen).to.contain(sign);
      const [{ Config, HostConfig }] = JSON.parse(await cli('inspect mesh_rest_app'));
      expect(Config.Labels['com.example.note']).to.equal('a, "b"');
      expect(JSON.stringify(HostConfig.LogConfig)).to.match(/"1m"|"1(\.049)?MB"/);
      expect(await sh('rest/watcher', 'hostname; cat /proc/1/comm')).to.equal('ace\nsystemd');
      expect(
        await cli(
          `inspect -f {{.HostConfig.${runtime === 'docker' ? 'DNS' : 'Dns'}}} ${await containersOf(ace, 'rest', 'watcher')}`,
        ),
      ).to.contain('192.0.2.53');
    });
  });
}
