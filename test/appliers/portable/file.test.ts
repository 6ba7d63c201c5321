import * as fs from 'node:fs';
import { expect } from 'chai';
import fc from 'fast-check';
import { withBlock, withoutBlock } from '../../../appliers/portable/block.ts';
import { emptyInventory } from '../../../appliers/queues/inventory.ts';
import { digestOfBytes } from '../../../resources/digest.ts';
import { eventually } from '../../support/eventually.ts';
import { useHosts } from './real-host.ts';

const whole = (path, content, more = {}) => ({
  id: `file:${path}`,
  type: 'file',
  path,
  form: 'whole',
  content,
  ...more,
});
const block = (path, marker, content) => ({
  id: `file:${path}#${marker}`,
  type: 'file',
  path,
  form: 'block',
  marker,
  content,
});
const json = (keys, more = {}) => ({
  id: 'file:/d.json#dns',
  type: 'file',
  path: '/d.json',
  form: 'json',
  keys,
  ...more,
});
const modeOf = (path) => fs.statSync(path).mode & 0o777;

describe('a file', () => {
  const start = useHosts();

  it('is made with its folders, which go with the last file in them', async () => {
    const host = start();
    const [a, b] = [whole('/etc/x/y/a', 'a', { mode: '0640' }), whole('/etc/x/b', 'b')];
    await host.declare(a, b);
    expect([host.read(a.path), modeOf(host.path(a.path)), host.report(a).facts]).to.eql([
      'a',
      0o640,
      { readBack: 'mode 0640' },
    ]);
    await host.declare(b);
    expect(fs.readdirSync(host.path('/etc/x'))).to.eql(['b']);
    await host.declare();
    expect(fs.readdirSync(host.root)).to.eql([]);
  });

  it('gives back the file or link that it replaced, also when the inventory was lost', async () => {
    const host = start({ motd: 'theirs', stub: 'stub' });
    fs.chmodSync(host.path('motd'), 0o600);
    fs.symlinkSync('stub', host.path('resolv.conf'));
    await host.declare(whole('/motd', 'one'), whole('/resolv.conf', 'ours'));
    await host.declare(whole('/motd', 'two'), whole('/resolv.conf', 'ours'));
    expect([host.read('motd'), host.read('resolv.conf'), host.read('stub')]).to.eql(['two', 'ours', 'stub']);
    host.disk = JSON.stringify(emptyInventory());
    await host.boot();
    await host.declare();
    expect([host.read('motd'), modeOf(host.path('motd')), fs.readlinkSync(host.path('resolv.conf'))]).to.eql([
      'theirs',
      0o600,
      'stub',
    ]);
  });

  it('restarts nothing for replacing the one content that it calls equivalent, and does for any other', async () => {
    const host = start();
    const command = ['sh', '-c', 'echo run >>"$MESH_ROOT/runs"'];
    const user = { id: 'action:user', type: 'action', command, when: { once: true } };
    const runsAfter = async (content) => {
      await host.declare(whole('/conf', content, { restarts: [user.id], equivalentTo: digestOfBytes('old') }), user);
      expect(host.read('conf')).to.equal(content);
      return host.read('runs').match(/run/g).length;
    };
    expect([await runsAfter('old'), await runsAfter('new'), await runsAfter('newer')]).to.eql([1, 1, 2]);
  });

  it('takes what the host ships by its name, and says so where there is no such thing', async () => {
    const host = start();
    const [known, unknown] = [whole('/probe.sh', { builtin: 'probe' }), whole('/other', { builtin: 'constructor' })];
    await host.declare(known, unknown);
    expect(host.read('probe.sh')).to.match(/^#!\/bin\/sh\n[^]*reach\(\)/);
    expect(host.report(unknown)).to.include({
      state: 'failed',
      message: 'this host ships nothing called "constructor"',
    });
    expect(fs.existsSync(host.path('other'))).to.equal(false);
  });

  it('is not rewritten when it is right, and stays if it was there first', async () => {
    const host = start({ same: 'same' });
    fs.chmodSync(host.path('same'), 0o644);
    const { ino } = fs.statSync(host.path('same'));
    await host.declare(whole('/same', 'same'));
    await host.declare();
    expect(fs.statSync(host.path('same')).ino).to.equal(ino);
  });

  it('is repaired, with no sweep, after each kind of damage', async () => {
    const host = start();
    const path = host.path('/etc/a');
    await host.declare(whole('/etc/a', 'ours'));
    const folder = () => fs.rmSync(host.path('/etc'), { recursive: true });
    for (const damage of [
      () => fs.writeFileSync(path, 'evil'),
      () => fs.chmodSync(path, 0o777),
      folder,
      () => fs.rmSync(path),
    ]) {
      damage();
      await eventually(() => expect([host.read('/etc/a'), modeOf(path)]).to.eql(['ours', 0o644]), { interval: 5 });
      await host.engine.rest();
    }
  });

  it('keeps the last good version when its validator says no', async () => {
    const host = start();
    const validate = ['sh', '-c', 'grep -q good "$0" || { echo "$0: bad line" >&2; exit 1; }', '{}'];
    await host.declare(whole('/conf', 'good', { validate }));
    await host.declare(whole('/conf', 'broken', { validate }));
    expect([host.read('conf'), fs.readdirSync(host.root)]).to.eql(['good', ['conf']]);
    expect(host.report({ id: 'file:/conf' })).to.include({ state: 'failed', reason: 'Invalid' });
    expect(host.report({ id: 'file:/conf' }).message).to.include('/conf: bad line');
  });

  it('changes nothing while its intent cannot be saved', async () => {
    const host = start({ motd: 'theirs' });
    host.diskFull = true;
    await host.declare(whole('/motd', 'ours'), whole('/new/file', 'ours'));
    expect([host.read('motd'), fs.readdirSync(host.root)]).to.eql(['theirs', ['motd']]);
    expect(host.report({ id: 'file:/motd' }).reason).to.equal('DiskFull');
  });

  it('leaves alone a directory that is in its place', async () => {
    const host = start({ 'motd/inside': 'theirs' });
    await host.declare(whole('/motd', 'ours'));
    expect(host.report({ id: 'file:/motd' }).message).to.include('is a directory');
    await host.declare();
    expect(host.read('motd/inside')).to.equal('theirs');
  });

  it('may be a link, which stays below the root', async () => {
    const host = start({ real: 'real' });
    await host.declare({ id: 'file:/link', type: 'file', path: '/link', form: 'link', target: '/real' });
    expect(host.read('link')).to.equal('real');
    await host.declare();
    expect(fs.readdirSync(host.root)).to.eql(['real']);
  });

  describe('as a block', () => {
    it('shares a file behind a link with other blocks, and leaves it byte for byte as it was', async () => {
      const host = start();
      const original = Buffer.from('127.0.0.1 caf\xe9', 'latin1');
      fs.writeFileSync(host.path('real'), original, { mode: 0o600 });
      fs.symlinkSync('real', host.path('hosts'));
      const [a, b] = [block('/hosts', 'a', '1 é\n'), block('/hosts', 'b', '2 b')];
      await host.declare(a, b);
      expect(host.read('real')).to.include('\n# BEGIN a\n1 é\n# END a\n# BEGIN b\n2 b\n# END b\n');
      await host.declare(b);
      await host.declare();
      expect([
        fs.readFileSync(host.path('real')),
        modeOf(host.path('real')),
        fs.readlinkSync(host.path('hosts')),
      ]).to.eql([original, 0o600, 'real']);
    });

    it("comes back beside the operator's edits, which outlive it", async () => {
      const host = start({ hosts: 'old\n' });
      await host.declare(block('/hosts', 'mesh', 'ours\n'));
      fs.writeFileSync(host.path('hosts'), 'new\n# BEGIN mesh\nours\nmine\n');
      await eventually(() => expect(host.read('hosts')).to.equal('new\n# BEGIN mesh\nours\n# END mesh\nmine\n'));
      await host.declare();
      expect(host.read('hosts')).to.equal('new\nmine\n');
    });

    it('can be put into any text twice, and taken out again', () => {
      const lines = fc.array(fc.string()).map((all) => all.map((line) => `${line}\n`).join(''));
      const property = fc.property(lines, lines, (text, content) => {
        const once = withBlock(text, 'mesh', content);
        expect([withBlock(once, 'mesh', content), withoutBlock(once, 'mesh')]).to.eql([once, text]);
      });
      fc.assert(property, { seed: 1 });
    });
  });

  describe('as JSON keys', () => {
    it("keeps the operator's keys, and gives back those that it set", async () => {
      const original = '{ "dns": ["9.9.9.9"],  "debug": true }';
      const host = start({ 'd.json': original });
      await host.declare(json({ dns: ['10.0.0.1'], 'live-restore': true }));
      expect(JSON.parse(host.read('d.json'))).to.eql({ dns: ['10.0.0.1'], debug: true, 'live-restore': true });
      await host.declare(json({ 'live-restore': true }));
      expect(JSON.parse(host.read('d.json'))).to.eql({ dns: ['9.9.9.9'], debug: true, 'live-restore': true });
      await host.declare();
      expect(host.read('d.json')).to.equal(original);
    });

    it('removes a file that it made, unless the operator has added to it', async () => {
      const host = start();
      await host.declare(json({ dns: [] }));
      await host.declare();
      expect(host.read('d.json')).to.equal(undefined);
      await host.declare(json({ dns: [] }));
      fs.writeFileSync(host.path('d.json'), '{"dns": [], "debug": true}');
      await host.declare();
      expect(JSON.parse(host.read('d.json'))).to.eql({ debug: true });
    });

    it('leaves an unparsable file alone until it is corrected', async () => {
      const host = start({ 'd.json': '{"debug": true,}' });
      await host.declare(json({ dns: [] }));
      expect([host.report(json({})).reason, host.read('d.json')]).to.eql(['Unparsable', '{"debug": true,}']);
      fs.writeFileSync(host.path('d.json'), '{"debug": true}');
      await eventually(() => expect(host.report(json({})).state).to.equal('ready'));
    });
  });

  describe('that yields', () => {
    const yields = 'web';

    it('holds all of its tag while one would replace something, and shows how', async () => {
      const host = start({ conf: 'theirs\n' });
      fs.chmodSync(host.path('conf'), 0o644);
      const [conf, fresh] = [whole('/conf', 'ours\n', { yields }), whole('/fresh', 'new', { yields })];
      await host.declare(conf, fresh);
      expect([host.report(conf).state, host.report(fresh).state, fs.readdirSync(host.root)]).to.eql([
        'held',
        'held',
        ['conf'],
      ]);
      expect(host.report(conf).facts.diff).to.include('-theirs\n+ours');
      fs.rmSync(host.path('conf'));
      await eventually(() => expect([host.read('conf'), host.read('fresh')]).to.eql(['ours\n', 'new']));
      await host.declare(whole('/conf', 'later\n', { yields }), fresh);
      expect(host.read('conf')).to.equal('later\n');
    });

    it('shows no secret of ours or of the machine, and replaces once it no longer yields', async () => {
      const host = start({ a: 'their-secret', b: 'their-secret', 'd.json': '{"dns": 1, "key": "their-secret"}' });
      fs.chmodSync(host.path('b'), 0o600);
      await host.declare(
        whole('/a', { plain: 'our-password' }, { yields }),
        whole('/b', 'b', { yields }),
        json({ dns: 2 }, { yields }),
      );
      expect(JSON.stringify([...host.engine.reports]))
        .to.include('+\\"dns\\": 2')
        .and.not.match(/their-secret|our-password/);
      await host.declare(whole('/b', 'b'));
      expect([host.read('a'), host.read('b')]).to.eql(['their-secret', 'b']);
    });
  });
});
