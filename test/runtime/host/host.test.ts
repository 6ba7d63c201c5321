import * as fs from 'node:fs';
import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { digestOfBytes } from '../../../resources/digest.ts';
import { callHost } from '../../../runtime/host/client.ts';
import { decodeToken, encodeToken } from '../../../runtime/protocol/link/token.ts';
import { eventually } from '../../support/eventually.ts';
import { writeFiles } from '../../support/folder.ts';
import { resource, startPlane } from '../../support/plane.ts';
import { ScriptedLink } from './scripted-link.ts';

const STATE = '/var/lib/mesh/host';
const ORIGINAL = '127.0.0.1 localhost\n';

describe('a host', () => {
  let plane, host, token, spare;
  const path = (name) => plane.root('ace', name);
  const read = (name) => fs.readFileSync(path(name), 'utf8');
  const attempt = (root, ...args) => plane.cli('host', '--root', plane.root(root), ...args, { reject: false });

  async function refused(pasted, cause) {
    const { exitCode, stderr } = await attempt('other', '--token', pasted);
    expect(stderr).to.match(cause);
    expect([exitCode, fs.existsSync(plane.root('other'))]).to.eql([2, false]);
  }

  before(async () => {
    plane = await startPlane({
      'ace.yaml': resource('Node', 'ace', { endpoint: '192.0.2.1' }),
      'bee.yaml': resource('Node', 'bee'),
    });
    writeFiles(path(''), { 'etc/hosts': ORIGINAL });
    [token, spare] = await Promise.all([plane.token('ace'), plane.token('bee')]);
    host = plane.host('ace', '--token', token);
    await plane.ready('node/ace');
  });
  after(() => plane?.close());

  it('applies its declaration, and keeps its state and keys to itself', () => {
    expect(read('/etc/hosts')).to.include(ORIGINAL).and.include('ace.internal');
    const secrets = [
      `${STATE}/desired.json`,
      `${STATE}/identity.json`,
      '/var/lib/mesh/keys/wireguard.key',
      '/var/lib/mesh/keys/tls.key',
    ];
    for (const name of secrets) expect(fs.statSync(path(name)).mode & 0o777, name).to.equal(0o600);
  });

  it('is the only one on its state', async () => {
    expect((await attempt('ace')).stderr).to.include(`already running on ${path(STATE)}, as process ${host.pid}`);
  });

  it('leaves a machine as it was after each kind of bad token', async () => {
    const changed = (fields) => encodeToken({ ...decodeToken(spare), ...fields });
    await Promise.all([
      refused(spare.slice(0, -3), /mistyped/),
      refused(changed({ expires: Date.now() - 10_000 }), /expired/),
      refused(changed({ pin: Buffer.alloc(32).toString('base64') }), /does not hold this mesh's key/),
    ]);
    await refused(token, /used/);
    await refused(changed({ mesh: 'f'.repeat(16) }), /another mesh/);
  });

  it('gets its declaration afresh in a rescue, and rewrites nothing', async () => {
    const { ino } = fs.statSync(path('/etc/hosts'));
    fs.writeFileSync(path(`${STATE}/desired.json`), '{');
    expect((await plane.cli('rescue', 'ace')).stdout).to.match(
      /^ace has its declaration afresh: (\d+) of \1 shapes are ready/,
    );
    expect([JSON.parse(read(`${STATE}/desired.json`)).declaration.node, fs.statSync(path('/etc/hosts')).ino]).to.eql([
      'ace',
      ino,
    ]);
  });

  describe('whose control plane says odd things', () => {
    let link: ScriptedLink;
    const blob = Buffer.from('by digest');
    const motd = {
      id: 'file:/etc/motd',
      type: 'file',
      path: '/etc/motd',
      form: 'whole',
      content: { blob: digestOfBytes(blob) },
    };
    const greet = {
      id: 'action:greet',
      type: 'action',
      command: ['echo', 'hello'],
      when: { called: true, callers: ['bee'] },
    };
    const stateOf = ({ id }) => link.report.shapes[id]?.state;

    before(async () => {
      await plane.stop();
      link = await new ScriptedLink(plane).listen();
      await eventually(() => expect(link.hellos).to.have.length(1));
    });
    after(() => link.close());

    it('dials again by itself, and says which declaration it has', () => {
      expect(link.hellos[0].declared).to.equal(JSON.parse(read(`${STATE}/desired.json`)).digest);
      expect(link.hellos[0].profile).to.deep.include({ shapes: ['file', 'directory', 'action'], root: path('') });
    });

    it('writes no content that does not match its digest', async () => {
      link.content.set(motd.content.blob, Buffer.from('something else'));
      link.declare([motd, greet]);
      await eventually(() => expect(link.report.shapes[motd.id].message).to.include('does not match its digest'));
      expect(fs.existsSync(path('/etc/motd'))).to.equal(false);
      link.content.set(motd.content.blob, blob);
      await eventually(() => expect(stateOf(motd)).to.equal('ready'));
    });

    it('fetches, writes, repairs and removes a large file without ever holding it', async function () {
      this.timeout(180_000);
      const peak = () => 1024 * Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${host.pid}/status`, 'utf8'))[1]);
      const bytes = Buffer.alloc(120 * 2 ** 20 + 1, 'no multiple of a piece');
      const large = { ...motd, id: 'file:/etc/large', path: '/etc/large', content: { blob: digestOfBytes(bytes) } };
      const isWhole = () => expect(fs.readFileSync(path(large.path)).equals(bytes)).to.equal(true);
      const [before, original] = [peak(), 'theirs\n'.repeat(200_000)];
      fs.writeFileSync(path(large.path), original);
      link.content.set(large.content.blob, bytes);
      link.declare([motd, greet, large]);
      await eventually(() => expect(stateOf(large)).to.equal('ready'), { timeout: 60_000 });
      isWhole();
      link.content.delete(large.content.blob);
      fs.writeFileSync(path(large.path), 'X', { flag: 'r+' });
      await eventually(isWhole, { interval: 400, timeout: 60_000 });
      link.declare([motd, greet], { removals: [{ id: large.id, token: 'gone' }] });
      await eventually(() => expect(fs.statSync(path(large.path)).size).to.equal(original.length), {
        interval: 100,
        timeout: 60_000,
      });
      expect(read(large.path)).to.equal(original);
      expect(peak() - before).to.be.below(bytes.length);
    });

    it('refuses a declaration that is foreign, older or of an unknown version, and keeps what it has', async () => {
      const removals = [{ id: motd.id, token: 'gone' }];
      const odd = {
        'from mesh other': { mesh: 'other' },
        'for node bee': { node: 'bee' },
        older: { serial: 5 },
        'version 2': { version: 2 },
      };
      for (const [cause, fields] of Object.entries(odd)) {
        link.declare([], { removals, ...fields });
        await eventually(() => expect(link.report.refusal).to.include(cause));
      }
      expect([read('/etc/motd'), link.report.serial]).to.eql(['by digest', 1003]);
    });

    it('runs an action for the callers that it admits, and carries a call up the link', async () => {
      const stdout = new PassThrough();
      expect(await link.calls.call('run', { id: greet.id, args: ['you'], caller: 'bee' }, { stdout })).to.eql({
        exitCode: 0,
      });
      expect(String(stdout.read())).to.equal('hello you\n');
      expect(await link.calls.call('run', { id: greet.id, caller: 'cat' }).catch(String)).to.include('does not admit');
      expect(await callHost('call', { id: 'x' }, undefined, path(''))).to.eql({ echoed: { id: 'x' } });
    });

    it('is not joined by a machine whose clock is far out', async () => {
      link.skew = -3_600_000;
      await refused(spare, /clock is 60 minutes ahead/);
    });
  });

  describe('with no control plane', () => {
    it('is not joined, says so, and does not join twice', async () => {
      await host.stop('SIGKILL');
      await Promise.all([
        refused(spare, /cannot be reached/),
        attempt('ace', '--token', spare).then(({ stderr }) =>
          expect(stderr).to.include('already joined this mesh, as ace'),
        ),
      ]);
    });

    it('refuses state in a later format, and leaves it untouched', async () => {
      const before = read(`${STATE}/desired.json`);
      fs.writeFileSync(path(`${STATE}/desired.json`), '{"format":2}');
      expect([(await attempt('ace')).stderr.includes('is in format 2'), read(`${STATE}/desired.json`)]).to.eql([
        true,
        '{"format":2}',
      ]);
      fs.writeFileSync(path(`${STATE}/desired.json`), before);
    });

    it('starts from damaged state, and repairs a file from its own copy of the content', async () => {
      for (const name of ['identity', 'inventory']) fs.truncateSync(path(`${STATE}/${name}.json`), 20);
      fs.rmSync(path('/etc/motd'));
      host = plane.host('ace');
      await eventually(() => expect(read('/etc/motd')).to.equal('by digest'));
    });

    it('leaves, with every original put back and data kept', async () => {
      writeFiles(path(''), { 'var/lib/mesh/data/db/rows': 'rows' });
      await attempt('ace', '--leave');
      expect(await host.ended).to.include({ exitCode: 0 });
      expect([read('/etc/hosts'), fs.readdirSync(path('/var/lib/mesh'))]).to.eql([ORIGINAL, ['data']]);
    });
  });
});
