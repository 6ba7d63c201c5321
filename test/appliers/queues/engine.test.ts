import { expect } from 'chai';
import { container, declared, FakeHost, file, needs, pack, service } from './fake-host.ts';

describe('the engine', () => {
  let host: FakeHost;
  beforeEach(() => (host = new FakeHost()));

  describe('order', () => {
    it('applies what is needed first, and removes it last', async () => {
      const tool = pack('tool');
      const config = file('/etc/tool', needs(tool));
      const app = container('app', needs(config));
      await host.declare([app, config, tool]);
      expect(host.take()).to.eql(['ensure package:tool', 'ensure file:/etc/tool', 'ensure container:app']);
      await host.declare([], [tool, config, app]);
      expect(host.take()).to.eql(['remove container:app', 'remove file:/etc/tool', 'remove package:tool']);
      expect(host.reports[app.id]).to.eql({ digest: 'gone-container:app', state: 'removed' });
      expect(JSON.parse(host.disk).entries).to.eql({});
    });

    it('waits for the very version that a shape needs', async () => {
      const [old, next] = [file('/a'), file('/a', { content: 'b' })];
      const app = container('app', needs(next));
      await host.declare([app, old]);
      expect(host.reports[app.id]).to.include({ state: 'waiting', message: 'needs file:/a in another version' });
      await host.declare([app, next]);
      expect(host.state(app)).to.equal('ready');
    });

    it('lets a slow package delay only what needs it', async () => {
      const tool = pack('tool');
      const [free, bound] = [container('free'), container('bound', needs(tool))];
      host.slow.set(tool.id, 60_000);
      await host.declare([bound, free, tool]);
      expect([host.state(free), host.state(bound)]).to.eql(['ready', 'waiting']);
      await host.pass(60_000);
      expect(host.state(bound)).to.equal('ready');
    });

    it('gives what a shape comes after one attempt, and is not stopped by a cycle', async () => {
      const [one, two] = [service('one', { after: ['service:two'] }), service('two', { after: ['service:one'] })];
      const [first, second] = [file('/first'), file('/second', { after: ['file:/first', 'file:/absent'] })];
      host.broken.set(first.id, 'no');
      host.slow.set(first.id, 100);
      await host.declare([second, first, one, two], [], 200);
      expect(host.take().filter((step) => step.includes('file'))).to.eql(['fail file:/first', 'ensure file:/second']);
      expect([host.state(one), host.state(two)]).to.eql(['ready', 'ready']);
    });

    it('carries out only the newest of the operations that waited', async () => {
      host.slow.set('file:/a', 100);
      for (const content of ['1', '2', '3']) await host.declare([file('/a', { content })], [], 10);
      await host.pass(1000);
      expect(host.take()).to.have.length(2);
      expect(host.reports['file:/a']).to.eql({ digest: file('/a', { content: '3' }).digest, state: 'ready' });
    });

    it('removes a shape whose removal came while it was being made', async () => {
      const app = container('app');
      host.slow.set(app.id, 100);
      await host.declare([app], [], 0);
      await host.declare([], [app]);
      expect(host.machine.size).to.equal(0);
      expect(host.state(app)).to.equal('removed');
    });

    it('keeps a shape that another still needs', async () => {
      const config = file('/config');
      const app = container('app', needs(config));
      await host.declare([app, config]);
      await host.declare([app], [config]);
      expect(host.reports[config.id]).to.include({ state: 'waiting', message: 'is still needed by container:app' });
      expect(host.machine.has(config.id)).to.equal(true);
    });

    for (const [what, fields] of Object.entries({
      data: { mounts: [{ source: '/data', target: '/d', data: true }] },
      port: { ports: [{ port: 80, containerPort: 80, protocol: 'tcp' }] },
    })) {
      it(`has a container gone before its successor takes its ${what}`, async () => {
        const [old, next] = [container('old', fields), container('next', fields)];
        await host.declare([old]);
        host.slow.set(old.id, 500);
        await host.declare([next], [old]);
        expect(host.take().slice(1)).to.eql(['remove container:old', 'ensure container:next']);
      });
    }
  });

  describe('restarts', () => {
    const daemon = service('daemon');
    const configs = (content) => ['/a', '/b'].map((path) => file(path, { content, restarts: [daemon.id] }));

    it('starts a new service after its files, and does not restart it as well', async () => {
      await host.declare([daemon, ...configs('1')]);
      expect(host.take()).to.eql(['ensure file:/a', 'ensure file:/b', 'ensure service:daemon']);
    });

    it('restarts once for several changes, and once for a repair', async () => {
      await host.declare([daemon, ...configs('1')]);
      host.slow.set('file:/b', 300);
      await host.declare([daemon, ...configs('2')]);
      expect(host.take().slice(3)).to.eql(['ensure file:/a', 'ensure file:/b', 'restart service:daemon']);
      host.machine.delete('file:/a');
      host.suspects.file('file:/a');
      await host.pass(100);
      expect(host.take()).to.eql(['ensure file:/a', 'restart service:daemon']);
    });

    it('still restarts after a crash between the change and the restart', async () => {
      await host.declare([daemon, ...configs('1')]);
      host.slow.set(daemon.id, 500);
      await host.declare([daemon, ...configs('2')], [], 100);
      expect(host.take().at(-1)).to.equal('ensure file:/b');
      host.boot();
      await host.pass(1000);
      expect(host.take()).to.eql(['restart service:daemon']);
    });

    it("tells a package's service that our file has gone, before letting go of it", async () => {
      const config = file('/a', { reloads: ['service:docker'] });
      const docker = service('docker', { ...needs(config), keep: true });
      await host.declare([config, docker]);
      await host.declare([], [config, docker]);
      expect(host.take().slice(2)).to.eql(['remove file:/a', 'reload service:docker']);
      expect(host.state(docker)).to.equal('removed');
    });

    it('changes and saves nothing in a second pass, or after a restart', async () => {
      await host.declare([daemon, ...configs('1')]);
      const { saves, reports } = host;
      host.take();
      await host.declare([daemon, ...configs('1')]);
      await host.engine.sweep();
      host.boot();
      await host.pass(1000);
      expect([host.take(), host.saves, host.reports]).to.eql([[], saves, reports]);
    });
  });

  describe('failures', () => {
    it('retries with growing pauses', async () => {
      const daemon = service('daemon');
      host.broken.set(daemon.id, 'it crashed');
      await host.declare([daemon], [], 10_000);
      expect(host.take()).to.have.length(5);
      expect(host.reports[daemon.id]).to.deep.include({
        state: 'failed',
        message: 'it crashed',
        facts: { failures: 5 },
      });
      host.broken.clear();
      await host.pass(10_000);
      expect(host.state(daemon)).to.equal('ready');
    });

    it('slows down where something keeps changing a shape back, and has the last word', async () => {
      await host.declare([file('/a')]);
      for (let event = 0; event < 200; event++) {
        host.machine.clear();
        host.suspects.file('file:/a');
        await host.pass(20);
      }
      await host.pass(3000);
      expect([host.take().length, host.machine.size]).to.eql([22, 1]);
    });

    it('changes nothing while the disk is full', async () => {
      host.diskFull = true;
      await host.declare([file('/a')]);
      expect(host.take()).to.eql([]);
      expect(host.reports['file:/a']).to.include({ state: 'failed', reason: 'DiskFull' });
      host.diskFull = false;
      await host.pass(5000);
      expect(host.reports['file:/a'].state).to.equal('ready');
    });

    it('goes on calling a container ready while something that it needs has failed', async () => {
      const config = file('/config');
      const app = container('app', needs(config));
      await host.declare([app, config]);
      host.machine.delete(config.id);
      host.broken.set(config.id, 'no');
      host.boot();
      await host.pass(100);
      expect([host.state(config), host.state(app)]).to.eql(['failed', 'ready']);
      host.machine.delete(app.id);
      await host.engine.sweep();
      await host.pass(100);
      expect(host.state(app)).to.equal('waiting');
    });

    it('refuses what it does not know or cannot do, and hostile names, with no command run', async () => {
      host = new FakeHost(['file', 'package', 'service']);
      const hostile = [
        ...['vim-', '-y', 'a*', 'a b', 'a=1'].map((name) => pack(name)),
        ...['../x', '--now', 'a;b'].map((name) => service(name)),
        ...['etc/x', '/a/../b', '/a\nb', '/a/', '/var/lib/mesh/host/desired.json'].map((path) => file(path)),
      ];
      await host.declare([declared({ id: 'volume:a', type: 'volume' }), container('app'), ...hostile]);
      expect(host.reports['volume:a']).to.include({ state: 'refused', reason: 'UnknownShape' });
      expect(host.reports['container:app']).to.include({ state: 'refused', reason: 'NotImplemented' });
      for (const { id } of hostile)
        expect(host.reports[id], id).to.include({ state: 'refused', reason: 'InvalidName' });
      await host.declare([], hostile);
      expect(new Set(hostile.map((shape) => host.state(shape)))).to.eql(new Set(['removed']));
      expect(host.take()).to.eql([]);
    });

    it('keeps secrets out of reports and logs', async () => {
      const app = container('app', { env: { KEY: { plain: 'hunter2-first\nhunter2-second' } } });
      host.broken.set(app.id, 'bad key hunter2-second');
      await host.declare([app]);
      expect(host.reports[app.id].message).to.equal('bad key [redacted]');
      expect(JSON.stringify(host.logged)).to.include('bad key').and.not.include('hunter2');
    });
  });

  it('leaves alone what is neither declared nor removed, and only forgets what is kept', async () => {
    const [app, data] = [container('app'), file('/data', { keep: true })];
    await host.declare([app, data]);
    await host.declare([], [data]);
    expect([host.state(app), host.state(data), host.machine.size]).to.eql(['unclaimed', 'removed', 2]);
    await host.declare([]);
    expect(host.reports[data.id]).to.equal(null);
  });

  it('finds drift that no event told of', async () => {
    await host.declare([container('app')]);
    host.machine.clear();
    await host.engine.sweep();
    await host.pass(100);
    expect(host.machine.size).to.equal(1);
  });

  it('saves the inventory a few times for two hundred files', async () => {
    await host.declare(Array.from({ length: 200 }, (_none, index) => file(`/f${index}`)));
    expect(host.machine.size).to.equal(200);
    expect(host.saves).to.be.at.most(3);
  });
});
