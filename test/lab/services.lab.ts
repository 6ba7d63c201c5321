import { expect } from 'chai';
import fc from 'fast-check';
import { awkwardText } from '../support/awkward.ts';
import { eventually } from '../support/eventually.ts';
import { drive } from './appliers/drive.ts';
import { openLab } from './lab.ts';

const stock = (name, more = {}) => ({ id: `service:${name}`, type: 'service', name, ...more });
const ours = (name, command, more = {}) => stock(name, { run: { description: name, command, ...more } });
const sh = (line) => ['/bin/sh', '-c', line];

const managers = {
  systemd: {
    stock: [
      '/usr/lib/systemd/system/stock.service',
      '[Service]\nExecStart=/bin/sleep 7001\n[Install]\nWantedBy=multi-user.target\n',
    ],
    definition: (name) => `/etc/systemd/system/${name}.service`,
    stop: (name) => `systemctl stop ${name}`,
    enabled: 'systemctl is-enabled stock',
    mask: ['systemctl mask stock', 'systemctl unmask stock'],
  },
  openrc: {
    stock: [
      '/etc/init.d/stock',
      '#!/sbin/openrc-run\ncommand=/bin/sleep\ncommand_args=7001\ncommand_background=yes\npidfile=/run/stock.pid\n',
    ],
    definition: (name) => `/etc/init.d/${name}`,
    stop: (name) => `rc-service ${name} stop`,
    enabled: 'test -e /etc/runlevels/default/stock',
    mask: ['chmod -x /etc/init.d/stock', 'chmod +x /etc/init.d/stock'],
  },
};

for (const [base, manager] of Object.entries(managers)) {
  describe(`services on ${base}`, () => {
    let lab, machine, driver;
    const holds = async (line) => !(await machine.run(line, { reject: false })).failed;
    const pidOf = async (seconds) => (await machine.run(['pgrep', '-fx', `(/bin/)?sleep ${seconds}`])).stdout;
    const another = (seconds, pid) =>
      eventually(async () =>
        expect(await pidOf(seconds))
          .to.match(/^\d+$/)
          .and.not.equal(pid),
      );

    before(async () => {
      lab = await openLab('services');
      machine = await lab.boot(base, { base, runtime: base === 'openrc' ? 'podman' : 'none' });
      await machine.write(...manager.stock);
      driver = await drive(machine);
    });

    after(() => lab?.close());

    it('gives awkward text to the program as it was written', async () => {
      const words = [';', '', ...fc.sample(awkwardText, { numRuns: 150, seed: 1 })];
      const env = Object.fromEntries(words.map((word, index) => [`V${index}`, { plain: word }]));
      const [program, workingDir] = ['/opt/a "b" $c %n/run', '/opt/a "b" $c %n'];
      const script = `const seen = [process.argv.slice(2), process.env, process.cwd(), process.getuid()];
        require('fs').writeFileSync('/tmp/seen', JSON.stringify(seen))`;
      await machine.write(program, `#!/usr/local/bin/node\n${script}; setInterval(() => {}, 1e6)`);
      const shape = ours('awkward', [program, ...words], {
        description: words.join(''),
        env,
        workingDir,
        user: 'nobody',
      });
      await driver.apply(shape);
      const [args, variables, ...place] = await eventually(async () => JSON.parse(await machine.read('/tmp/seen')));
      expect([args, words.map((_, index) => variables[`V${index}`]), place]).to.eql([
        words,
        words,
        [workingDir, 65534],
      ]);
      expect((await machine.run('stat -c %a /etc/mesh-services/awkward.env')).stdout).to.equal('600');
      if (base === 'systemd') {
        expect(await machine.run('systemd-analyze verify --man=no awkward.service')).to.include({ stdout: '' });
      }
      await driver.drop(shape);
      expect(
        await holds(`test -e /etc/mesh-services -o -e ${manager.definition('awkward')} || pgrep -u nobody`),
      ).to.equal(false);
    });

    it('restarts for a change or a signal only, and reloads in place', async () => {
      const shape = ours('app', sh('echo "up $WORD"; exec sleep 7002'), {
        env: { WORD: 'one' },
        reload: sh('echo $MAINPID $WORD >/tmp/reloaded'),
        stop: sh('touch /tmp/stopped'),
      });
      await driver.apply(shape);
      const first = await pidOf(7002);
      expect((await driver.apply(shape)).changes).to.equal(0);
      expect(await driver.call('once', 'survey', [shape])).to.eql([]);
      await driver.call('signal', shape.id, 'reload');
      await driver.until(shape);
      expect([await pidOf(7002), await machine.read('/tmp/reloaded')]).to.eql([first, `${first} one\n`]);
      const listeners = [first, 1].map((pid) => ({ pid: Number(pid), port: 1, protocol: 'tcp' }));
      expect((await driver.call('ownership', listeners)).ours).to.eql([true, false]);
      await driver.apply({ ...shape, run: { ...shape.run, env: { WORD: 'two' } } });
      const second = await pidOf(7002);
      expect(second).not.to.equal(first);
      expect((await driver.call('serviceLogs', 'app')).stdout).to.contain('up two');
      await driver.call('signal', shape.id, 'restart');
      await driver.until(shape);
      expect(await pidOf(7002)).not.to.equal(second);
      await machine.run('test -e /tmp/stopped');
      await driver.drop(shape);
    });

    it('brings back one that is stopped, killed or edited', async () => {
      const shape = ours('kept', ['sleep', '7003']);
      await driver.apply(shape);
      for (const harm of [manager.stop('kept'), 'kill -9 $0', `echo "# edited" >>${manager.definition('kept')}`]) {
        const pid = await pidOf(7003);
        await machine.run(['sh', '-c', harm, pid]);
        await another(7003, pid);
        await driver.apply(shape);
      }
      if (base === 'openrc') {
        const pid = await pidOf(7003);
        await machine.run('kill -9 $(cat /run/supervise-kept.pid)');
        await another(7003, pid);
      }
      expect(await machine.read(manager.definition('kept'))).not.to.contain('edited');
      await driver.drop(shape);
    });

    it('fails one that dies at once or soon after, with its log, until it is mended', async () => {
      const env = { TOKEN: { plain: 'marked-secret' } };
      const shapes = [
        ours('at-once', sh('test -e /tmp/mended && exec sleep 7004; echo "bad $TOKEN"; exit 3'), { env }),
        ours('soon', sh('echo "bad $TOKEN"; sleep 1; exit 3'), { env }),
        ours('once', sh('echo "bad $TOKEN"; test -e /tmp/mended'), { env, oneshot: true }),
      ];
      await driver.call('declare', ...shapes);
      for (const shape of shapes)
        expect((await driver.until(shape, 'Crashed')).facts.logs).to.include('bad [redacted]');
      await machine.run('touch /tmp/mended');
      await driver.call('signal', shapes[0].id, 'restart');
      await driver.until(shapes[0]);
      await driver.until(shapes[2]);
      await driver.drop(...shapes);
    });

    it('tells not installed from masked, and refuses a name that is hostile or taken', async () => {
      await driver.apply(stock('absent'), 'NotInstalled');
      await driver.apply(stock('--now'), 'BadName');
      await machine.run(manager.mask[0]);
      expect((await driver.apply(stock('stock'), 'Masked')).fix).to.contain(manager.mask[1]);
      await machine.write(manager.definition('theirs'), manager.stock[1]);
      await driver.apply(ours('theirs', ['sleep', '1']), 'NameTaken');
      await driver.drop(...['absent', '--now', 'stock', 'theirs'].map((name) => stock(name)));
      expect(await machine.read(manager.definition('theirs'))).to.equal(manager.stock[1]);
      await machine.run(manager.mask[1]);
    });

    it('runs a stock service past crashes and start limits, and puts it back as it was', async () => {
      await driver.apply(stock('stock', { state: 'enabled' }));
      expect([await holds(manager.enabled), await holds('pgrep -fx "/bin/sleep 7001"')]).to.eql([true, false]);
      const shape = stock('stock');
      await driver.apply(shape);
      const pid = await pidOf(7001);
      await machine.run(['kill', '-9', pid]);
      await another(7001, pid);
      for (let count = 0; count < (base === 'systemd' ? 6 : 1); count++) {
        await driver.call('signal', shape.id, 'restart');
        expect((await driver.until(shape)).history.map(([, state]) => state)).not.to.include('failed');
      }
      await driver.drop(shape);
      expect([await holds(manager.enabled), await holds('pgrep -fx "/bin/sleep 7001"')]).to.eql([false, false]);
    });

    it('starts them in order after a power cut, whether or not an earlier one fails', async () => {
      const note = (name, rest) => sh(`echo ${name} >>/run/order; ${rest}`);
      const shapes = [
        ours('z-first', sh('sleep 0.5; echo first >>/run/order; test ! -e /srv/break'), {
          oneshot: true,
          before: ['m-second'],
        }),
        ours('m-second', note('second', 'true'), { oneshot: true }),
        ours('a-third', note('third', 'exec sleep 7005'), { after: ['m-second', 'absent'] }),
      ];
      const web = { id: 'container:web', type: 'container', name: 'web', role: 'web/app', image: 'busybox' };
      if (base === 'openrc') {
        await machine.loadImage('busybox');
        const start = ['podman', 'start', '--all', '--filter=restart-policy=always', '--filter=label=mesh.mesh'];
        shapes.push({ ...ours('mesh-containers', start, { oneshot: true, after: ['a-third'] }), state: 'enabled' });
        shapes.push({
          ...web,
          command: ['httpd', '-f', '-h', '/etc'],
          networks: [{ name: 'mesh-a' }],
          health: { tcp: 80 },
        });
      }
      await driver.call('declare', ...shapes);
      const reports = await Promise.all(shapes.map((shape) => driver.until(shape)));
      await machine.off();
      await machine.write('/srv/break', 'yes');
      await machine.on();
      await pidOf(7005);
      expect(await machine.read('/run/order')).to.equal('first\nsecond\nthird\n');
      if (base === 'openrc')
        await eventually(() => machine.run(`curl -fsS -m 2 ${reports.at(-1).facts.address}/passwd`));
    });
  });
}
