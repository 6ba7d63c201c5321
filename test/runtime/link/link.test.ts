import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { digestOfBytes } from '../../../resources/digest.ts';
import { closeCodes, linkPaths } from '../../../resources/link.ts';
import { declarations } from '../../../resources/records/declaration.ts';
import { credentials, profiles, reports, requests } from '../../../resources/records/link.ts';
import { nodes } from '../../../resources/records/node.ts';
import { callControl, callNode, sendRequest } from '../../../runtime/control/control.ts';
import { requestToken } from '../../../runtime/control/token.ts';
import { limits } from '../../../runtime/link/limits.ts';
import { decodeToken } from '../../../runtime/link/token.ts';
import { openState } from '../../../runtime/state/open.ts';
import { eventually } from '../../support/eventually.ts';
import { Plane, resource } from '../../support/plane.ts';
import { rejection } from '../../support/rejection.ts';
import { linkFixture, ScriptedNode } from '../../support/scripted-node.ts';

const SECRET = 'only-for-ace-7c1d';
const large = 'x'.repeat(200_000);
const store = {
  'nodes.yaml': ['ace', 'friend', 'rogue'].map((name) => resource('Node', name)).join('---\n'),
  'vault.yaml': resource('Assignment', 'vault', { module: 'vault', node: 'ace' }),
  'vault/module.yaml': resource('Module', 'vault', {
    env: { PASSWORD: { secret: 'password' } },
    capabilities: { open: { from: ['friend'] } },
  }),
  'vault/files/etc/vault.conf.liquid': '{{ env.PASSWORD }}',
  'vault/files/etc/vault.data': large,
  'vault/capabilities/open': '#!/bin/sh\n',
  'vault/capabilities/wipe': '#!/bin/sh\n',
};

describe('the link', function () {
  this.timeout(90_000);
  let plane, state, ace, friend, rogue, late;
  const all = [];
  const runs = [];
  const shapeOf = (node, end) =>
    node.has.declaration.shapes.find(
      ({ id, type }) => id.endsWith(end) && (end.startsWith('/etc') || type === 'action'),
    );
  const reportOf = (name) => state.get(reports, name)?.value;
  const stateOf = (name) => state.get(nodes, name)?.state;
  const sync = () => callControl(plane.state, 'store', 'sync');

  async function invite(name, options, replace = false) {
    all.push(new ScriptedNode(await requestToken(plane.state, name, replace), options));
    return all.at(-1);
  }

  async function linked(name, options) {
    const node = await invite(name, options);
    expect(await node.join()).to.include({ status: 200 });
    await node.connect();
    await eventually(() => expect(node.has).to.be.an('object'));
    return node;
  }

  const declare = (name) => plane.save({ [`${name}.yaml`]: resource('Node', name) });

  async function restartLink() {
    const ps = async () => (await callControl(plane.state, 'supervisor', 'ps')).find(({ name }) => name === 'link');
    const { pid, restarts } = await ps();
    process.kill(pid, 'SIGKILL');
    await eventually(async () => expect(await ps()).to.include({ state: 'running', restarts: restarts + 1 }));
  }

  before(async () => {
    plane = new Plane(store);
    await plane.start();
    await plane.cli('secret', 'set', 'password', { input: SECRET });
    state = openState(plane.state);
    const run = (params, { stdout }) => (runs.push(params), stdout.write('opened'), { exitCode: 0 });
    [ace, friend, rogue] = await Promise.all([linked('ace', { methods: { run } }), linked('friend'), linked('rogue')]);
    await eventually(() => expect(shapeOf(ace, '/open')).to.be.an('object'));
  });

  after(async () => {
    await Promise.all(all.map((node) => node.hangUp()));
    await plane?.close();
  });

  describe('with a well-behaved node', () => {
    it('sends its secrets opened, and serves its content', async () => {
      expect(shapeOf(ace, '/etc/vault.conf').content).to.eql({ plain: SECRET });
      const response = await ace.request(linkPaths.content + shapeOf(ace, '/etc/vault.data').content.blob);
      expect(await response.text()).to.equal(large);
    });

    it('keeps no secret, token or node secret readable in its state or its log', () => {
      const files = readdirSync(plane.state, { recursive: true, withFileTypes: true }).filter((entry) =>
        entry.isFile(),
      );
      const text =
        files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join() + plane.up.log;
      expect(text).to.include(digestOfBytes(ace.secret));
      for (const secret of [SECRET, ace.secret, ace.token.secret]) expect(text.includes(secret)).to.equal(false);
    });

    it('speaks the first version of the protocol', async () => {
      const [welcome, declaration] = linkFixture('plane-messages');
      expect(ace.received[0]).to.include.keys(Object.keys(welcome)).and.include({ protocol: 1, link: plane.link });
      expect(ace.has).to.include.keys(Object.keys(declaration));
      expect(ace.has.declaration).to.include.keys(Object.keys(declaration.declaration));
      rogue.confirms = false;
      await rogue.dial();
      linkFixture('host-messages').forEach((message) => rogue.send(message));
      await eventually(() => expect(reportOf('rogue').refusal).to.equal('it is for another mesh'));
      expect(rogue.socket.readyState).to.equal(rogue.socket.OPEN);
      rogue.confirms = true;
    });

    it("relays the operator's calls, and says why it cannot", async () => {
      const stdout = new PassThrough();
      expect(await callNode(plane.state, 'ace', 'run', { id: 'any' }, { stdout })).to.eql({ exitCode: 0 });
      expect(String(stdout.read())).to.equal('opened');
      expect((await rejection(callNode(plane.state, 'nobody', 'run'))).message).to.include('no Node named nobody');
    });

    it('relays a call to a capability that admits the caller, under its real name', async () => {
      const { id } = shapeOf(ace, '/open');
      await friend.calls.call('call', { node: 'ace', id, args: ['a b'], caller: 'ace' });
      expect(runs.at(-1)).to.eql({ id, args: ['a b'], caller: 'friend' });
    });

    it('lets a newer connection take the place of an older', async () => {
      const older = friend.closed;
      const twin = Object.assign(new ScriptedNode(friend.token), { secret: friend.secret });
      await twin.connect();
      expect((await older).code).to.equal(closeCodes.replaced);
      await friend.connect();
    });
  });

  describe('with a misbehaving node', () => {
    beforeEach(async () => {
      await rogue.hangUp();
      await rogue.connect();
    });

    it("gives it neither another's secrets nor another's content", async () => {
      expect(JSON.stringify(rogue.received)).not.to.include(SECRET);
      for (const path of [digestOfBytes(large), '..%2Fkeys%2Fidentity.json']) {
        expect((await rogue.request(linkPaths.content + path)).status).to.equal(404);
      }
      for (const headers of [{}, { authorization: `Bearer ace.${rogue.secret}` }]) {
        expect((await rogue.request(linkPaths.content + digestOfBytes(large), { headers })).status).to.equal(401);
      }
    });

    it('lets it call no capability that does not admit it, and nothing of the operator', async () => {
      const before = runs.length;
      for (const [caller, name] of [
        [rogue, '/open'],
        [friend, '/wipe'],
      ]) {
        const error = await rejection(caller.calls.call('call', { node: 'ace', id: shapeOf(ace, name).id }));
        expect(error.message).to.include('that admits');
      }
      for (const method of ['node', 'token', 'request', 'run']) {
        expect((await rejection(rogue.calls.call(method, { node: 'ace' }))).message).to.include('no call named');
      }
      expect(runs).to.have.length(before);
    });

    it("records nothing that it says of another's shapes, and only so many unclaimed ones", async () => {
      const { id, digest } = shapeOf(ace, '/etc/vault.conf');
      const strays = Array.from({ length: limits.unclaimedShapes + 5 }, (_, i) => [
        `file:/stray/${i}`,
        { digest, state: 'unclaimed' },
      ]);
      const shapes = { [id]: { digest, state: 'failed' }, ...Object.fromEntries(strays) };
      rogue.send({ type: 'report', node: 'ace', serial: rogue.has.declaration.serial, shapes });
      const unclaimed = () => Object.values(reportOf('rogue').shapes).filter((shape) => shape.state === 'unclaimed');
      await eventually(() => expect(unclaimed().length).to.equal(limits.unclaimedShapes));
      expect(reportOf('rogue').shapes[id]).to.equal(undefined);
      expect(reportOf('ace').shapes[id].state).to.equal('ready');
    });

    const [hello] = linkFixture('host-messages');
    const keys = { ...hello.profile.keys, wireguard: 'x\n[Peer]' };
    const refused = {
      'text that is not JSON': ['{"type"', closeCodes.invalid, 'not JSON'],
      'a message of an unknown type': [{ type: 'declaration' }, closeCodes.invalid, 'type'],
      'a key that would add a line to a config': [
        { type: 'profile', profile: { ...hello.profile, keys } },
        closeCodes.invalid,
        'keys.wireguard',
      ],
      'deep nesting': ['['.repeat(50_000) + ']'.repeat(50_000), closeCodes.invalid, 'nested'],
      'an oversized message': [' '.repeat(limits.messageBytes + 1), 1009, ''],
    };
    for (const [what, [message, code, reason]] of Object.entries(refused)) {
      it(`hangs up on ${what}, and on no other node`, async () => {
        rogue.send(message);
        const closed = await rogue.closed;
        expect(closed.code).to.equal(code);
        expect(closed.reason).to.include(reason);
        expect(await callNode(plane.state, 'ace', 'run')).to.eql({ exitCode: 0 });
      });
    }

    it('wants hello first, and in its own protocol', async () => {
      for (const [message, code] of [
        [{ type: 'cancel', channel: 'a' }, closeCodes.invalid],
        [{ type: 'hello', protocol: 2 }, closeCodes.protocol],
      ]) {
        await rogue.dial();
        rogue.send(message);
        expect((await rogue.closed).code).to.equal(code);
      }
    });
  });

  describe('when a Node', () => {
    let node;
    before(async () => {
      declare('brief');
      node = await linked('brief');
      await eventually(() => expect(stateOf('brief')).to.equal('linked'));
    });

    it('has a broken file, keeps it linked', async () => {
      plane.save({ 'brief.yaml': 'apiVersion: mesh/v1\nkind: Node\nmetadata: {name: brief' });
      await sync();
      await node.hangUp();
      expect(await node.connect()).to.include({ type: 'welcome' });
    });

    it('is deleted, shuts it out at once', async () => {
      plane.save({ 'brief.yaml': null });
      expect((await node.closed).code).to.equal(closeCodes.revoked);
      expect((await rejection(node.connect())).message).to.include('401');
      expect((await node.request(linkPaths.ping)).status).to.equal(401);
    });

    it('is put back before its deletion is confirmed, lets it in again', async () => {
      declare('brief');
      await eventually(() => node.connect());
    });

    it('is deleted for good, lets no later Node of that name bring its secret back', async () => {
      plane.save({ 'brief.yaml': null });
      await node.closed;
      await eventually(async () => {
        for (const { id } of state.get(nodes, 'brief')?.holds ?? [])
          await sendRequest(plane.state, { kind: 'confirm', subject: id });
        expect(state.get(credentials, 'brief')).to.equal(undefined);
      });
      declare('brief');
      await requestToken(plane.state, 'brief', false);
      expect((await rejection(node.connect())).message).to.include('401');
    });
  });

  describe('mesh leave', () => {
    it('removes what the node runs, has its host leave, revokes it, and leaves it invited', async () => {
      const motd = { 'motd/module.yaml': resource('Module', 'motd'), 'motd/files/etc/motd': 'hello' };
      plane.save({ ...motd, 'motd.yaml': resource('Assignment', 'motd', { module: 'motd', node: 'guest' }) });
      declare('guest');
      const asked = [];
      const node = await linked('guest', { methods: { leave: () => void asked.push(shapeOf(node, '/etc/motd')) } });
      await eventually(() => expect(shapeOf(node, '/etc/motd')).to.be.an('object'));
      expect((await plane.cli('leave', 'guest')).stdout).to.include('guest has left');
      expect(asked).to.eql([undefined]);
      expect(stateOf('guest')).to.equal('invited');
      expect([credentials, profiles, reports].map((type) => state.get(type, 'guest'))).to.eql([
        undefined,
        undefined,
        undefined,
      ]);
      expect(state.get(requests, 'leave.guest')).to.equal(undefined);
      expect((await rejection(node.connect())).message).to.include('401');
    });

    it('takes --force for a node that is gone', async () => {
      const node = await linked('guest');
      await eventually(() => expect(shapeOf(node, '/etc/motd')).to.be.an('object'));
      await node.hangUp();
      await eventually(() => expect(stateOf('guest')).to.equal('disconnected'));
      const refusal = await plane.cli('leave', 'guest', { reject: false });
      expect([refusal.exitCode, refusal.stderr.includes('--force')]).to.eql([1, true]);
      expect((await plane.cli('leave', 'guest', '--force')).stdout).to.include('was not reached');
      expect(stateOf('guest')).to.equal('invited');
    });
  });

  describe('after kill -9', () => {
    before(async () => {
      declare('late');
      late = await invite('late');
      // An hour passes for the token: the link reads it again when it starts.
      const path = join(plane.state, 'records/credential/late.json');
      writeFileSync(path, readFileSync(path, 'utf8').replace(/"expires":\d+/, `"expires":${Date.now()}`));
      await restartLink();
    });

    it('counts nobody as connected until they dial, and sends no declaration again', async () => {
      expect(state.list(profiles).filter(({ value }) => value.connected)).to.eql([]);
      await rogue.connect();
      await eventually(() =>
        expect(state.get(declarations, 'rogue').value.declaration.serial).to.equal(rogue.has?.declaration.serial),
      );
      await rogue.hangUp();
      const before = rogue.declarations.length;
      await rogue.connect();
      await rejection(rogue.calls.call('anything'));
      expect(rogue.declarations).to.have.length(before);
    });

    it('refuses a token whose hour is over', async () => {
      expect(late.token.expires - Date.now()).to.be.within(limits.tokenLifetime - 600_000, 3_600_000);
      expect(await late.join()).to.include({ status: 403, reason: 'ExpiredToken' });
    });
  });

  describe('a token', () => {
    it('is all that is printed, for a Node saved a moment ago', async () => {
      declare('fresh');
      expect(decodeToken(await plane.token('fresh'))).to.include({ node: 'fresh', link: plane.link });
    });

    it('is not made for an unknown Node, and the answer says what to write', async () => {
      expect((await rejection(invite('frsh'))).message).to.include('Did you mean "fresh"');
      expect((await rejection(invite('other'))).fix).to.include('kind: Node');
    });

    it('is for one node of one mesh, and one use, which may be repeated', async () => {
      const [first, spare] = [await invite('fresh'), await invite('fresh')];
      expect(await first.join({ node: 'late' })).to.include({ reason: 'UnknownToken' });
      expect(await first.join({ mesh: 'another' })).to.include({ reason: 'ForeignMesh' });
      const thief = new ScriptedNode(first.token);
      expect(await first.join()).to.include.keys(Object.keys(linkFixture('join').response));
      expect(await first.join()).to.include({ status: 200 });
      expect(await thief.join()).to.include({ reason: 'UsedToken' });
      expect(await spare.join()).to.include({ reason: 'UnknownToken' });
    });

    it('re-keys a joined node only with --replace, and then shuts out the old machine', async () => {
      expect((await rejection(invite('rogue'))).fix).to.include('--replace');
      const successor = await invite('rogue', {}, true);
      expect((await rogue.request(linkPaths.ping)).status).to.equal(204);
      await successor.join();
      expect((await rogue.closed).code).to.equal(closeCodes.revoked);
      expect([(await rogue.request(linkPaths.ping)).status, (await successor.request(linkPaths.ping)).status]).to.eql([
        401, 204,
      ]);
    });

    it('cannot be guessed at for long, nor sent at any length', async () => {
      expect(await late.join({ token: 'x'.repeat(limits.joinBytes) })).to.include({ status: 413 });
      const reasons = [];
      for (let i = 0; i <= limits.failedJoinsPerMinute; i++)
        reasons.push((await late.join({ token: `guess-${i}` })).reason);
      expect([reasons[0], reasons.at(-1)]).to.eql(['UnknownToken', 'TooManyAttempts']);
    });
  });
});
