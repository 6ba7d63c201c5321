import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect } from 'chai';
import { digestOfBytes } from '../../../../resources/digest.ts';
import { closeCodes, linkPaths } from '../../../../resources/link.ts';
import { reports } from '../../../../resources/records/link.ts';
import { callNode } from '../../../../runtime/protocol/rpc/control.ts';
import { limits } from '../../../../runtime/protocol/link/limits.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { eventually } from '../../../support/eventually.ts';
import { Plane, resource } from '../../../support/plane.ts';
import { rejection } from '../../../support/rejection.ts';
import { linked, linkFixture, ScriptedNode } from '../../../support/scripted-node.ts';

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
  let plane, state, ace, friend, rogue;
  const runs = [];
  const shapeOf = (node, end) =>
    node.has.declaration.shapes.find(
      ({ id, type }) => id.endsWith(end) && (end.startsWith('/etc') || type === 'action'),
    );
  const reportOf = (name) => state.get(reports, name)?.value;

  before(async () => {
    plane = new Plane(store);
    await plane.start();
    await plane.cli('secret', 'set', 'password', { input: SECRET });
    state = openState(plane.state);
    const run = (params, { stdout }) => (runs.push(params), stdout.write('opened'), { exitCode: 0 });
    [ace, friend, rogue] = await Promise.all([
      linked(plane, 'ace', { methods: { run } }),
      linked(plane, 'friend'),
      linked(plane, 'rogue'),
    ]);
    await eventually(() => expect(shapeOf(ace, '/open')).to.be.an('object'));
  });

  after(() => plane?.close());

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
});
