import { expect } from 'chai';
import { digestOf } from '../../../resources/digest.ts';
import { FakeHost, file, needs, pack, service } from './fake-host.ts';

describe('a trial', () => {
  const trial = { group: 'filter', timeout: 5000 };
  const version = (content) => {
    const rules = file('/rules', { content, trial, reloads: ['service:filter'] });
    return [
      rules,
      service('filter', {
        run: { command: ['filter'] },
        trial: { ...trial, probe: ['probe'] },
        needs: [{ id: rules.id }],
      }),
    ];
  };
  const [good, bad] = [version('good'), version('bad')];
  const inPlace = () => host.machine.get('file:/rules');
  let host: FakeHost;

  beforeEach(() => {
    host = new FakeHost();
    host.ping = () => (inPlace() === bad[0].digest ? 'no answer' : undefined);
  });

  it('is ready only once the link and the probe have confirmed it', async () => {
    host.probe = () => 'not yet';
    await host.declare(good);
    expect(host.reports['file:/rules']).to.include({ state: 'applying', reason: 'OnTrial' });
    host.probe = () => undefined;
    await host.pass(1000);
    expect(good.map((shape) => host.state(shape))).to.eql(['ready', 'ready']);
  });

  it('puts the last version back when a change cuts the node off, and does not try that change again', async () => {
    await host.declare(good);
    const extra = file('/extra', { trial });
    await host.declare([...bad, extra], [], 7000);
    expect([inPlace(), host.machine.has(extra.id), host.take().at(-1)]).to.eql([
      good[0].digest,
      false,
      'reload service:filter',
    ]);
    expect(host.reports['file:/rules']).to.include({ state: 'reverted', reason: 'CutOff', digest: bad[0].digest });
    await host.pass(3_600_000);
    host.boot();
    await host.pass(60_000);
    expect([host.take(), host.state(extra)]).to.eql([[], 'reverted']);
    await host.declare(version('better'), [extra]);
    expect([host.state(good[0]), host.state(extra)]).to.eql(['ready', 'removed']);
  });

  it('finds which of several groups that came together cut the node off', async () => {
    const innocent = file('/peers', { trial: { ...trial, group: 'overlay' } });
    host.slow.set(innocent.id, 100);
    await host.declare([...bad, innocent], [], 60_000);
    expect([host.reports['file:/rules'].reason, host.state(innocent)]).to.eql(['CutOff', 'ready']);
  });

  it('removes a first version, though other shapes need it', async () => {
    await host.declare([...bad, file('/user', needs(bad[1]))], [], 7000);
    expect([...host.machine.keys()]).to.eql(['file:/user']);
    expect(host.take().slice(-2)).to.eql(['remove service:filter', 'remove file:/rules']);
  });

  it('brings back a shape that the failed change had removed', async () => {
    const extra = file('/extra', { trial });
    await host.declare([...good, extra]);
    await host.declare(bad, [extra]);
    expect([host.machine.has(extra.id), host.state(extra)]).to.eql([false, 'applying']);
    await host.pass(7000);
    expect([host.machine.has(extra.id), host.state(extra)]).to.eql([true, 'reverted']);
  });

  it('is undone after a reboot', async () => {
    await host.declare(good);
    await host.declare(bad);
    expect(inPlace()).to.equal(bad[0].digest);
    host.boot();
    await host.pass(500);
    expect(inPlace()).to.equal(good[0].digest);
    expect(host.reports['file:/rules']).to.include({ state: 'reverted', reason: 'Interrupted' });
  });

  describe('in an inventory as the first release stored it', () => {
    const fingerprint = digestOf(bad.map(({ id, digest }) => `${id} ${digest}`).sort()).slice(0, 32);
    const resume = async (record) => {
      const entries = Object.fromEntries(bad.map((shape) => [shape.id, { shape }]));
      host.disk = JSON.stringify({ format: 1, entries, owed: {}, trials: { filter: { confirmed: good, ...record } } });
      host.machine = new Map(bad.map(({ id, digest }) => [id, digest]));
      host.desired = { shapes: bad, removals: [] };
      host.boot();
      await host.pass(1000);
      return [inPlace(), host.reports['file:/rules'].reason];
    };

    it('is undone if it was unconfirmed', async () => {
      expect(await resume({ trying: fingerprint })).to.eql([good[0].digest, 'Interrupted']);
    });

    it('goes on being undone, and is not tried again if it cut the node off', async () => {
      const verdict = { fingerprint, reason: 'CutOff', message: 'cut off', failures: 1 };
      expect(await resume({ verdict })).to.eql([good[0].digest, 'CutOff']);
      host.take();
      await host.pass(7_200_000);
      expect([host.take(), JSON.parse(host.disk).trials.filter]).to.eql([[], { confirmed: good, verdict }]);
    });
  });

  it('is held again when the control plane that was away is back', async () => {
    await host.declare(good);
    host.ping = () => 'refused';
    await host.declare(version('fine'), [], 600_000);
    expect(host.reports['file:/rules']).to.include({ state: 'reverted', reason: 'LinkAway' });
    expect(host.take().filter((step) => step === 'ensure file:/rules')).to.have.length(3);
    host.ping = () => undefined;
    await host.pass(61_000);
    expect([inPlace(), host.state(good[0])]).to.eql([version('fine')[0].digest, 'ready']);
  });

  it('says which shape or probe failed, and tries again later', async () => {
    host.broken.set('service:filter', 'port 53 is taken');
    await host.declare(good, [], 5300);
    host.broken.clear();
    await host.pass(3000);
    expect(host.reports['file:/rules']).to.include({ state: 'reverted', message: 'service:filter: port 53 is taken' });
    host.probe = () => 'no name resolves';
    await host.pass(20_000);
    expect(host.reports['file:/rules']).to.include({
      state: 'reverted',
      message: 'the change failed its probe: no name resolves',
    });
    host.probe = () => undefined;
    await host.pass(130_000);
    expect(host.state(good[0])).to.equal('ready');
  });

  it('does not run out while a package is being installed', async () => {
    const tool = pack('tool');
    host.slow.set(tool.id, 300_000);
    const daemon = service('daemon', { trial, ...needs(tool) });
    await host.declare([tool, daemon, file('/rules', { trial })], [], 302_000);
    expect([host.state(daemon), host.take()]).to.eql([
      'ready',
      ['ensure file:/rules', 'ensure package:tool', 'ensure service:daemon'],
    ]);
  });

  it('is not held for a repair or a boot', async () => {
    await host.declare(good);
    host.ping = () => 'refused';
    host.machine.clear();
    host.boot();
    await host.pass(60_000);
    expect([inPlace(), host.state(good[0]), host.state(good[1])]).to.eql([good[0].digest, 'ready', 'ready']);
  });
});
