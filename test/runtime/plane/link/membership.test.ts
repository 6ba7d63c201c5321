import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { closeCodes, linkPaths } from '../../../../resources/link.ts';
import { declarations } from '../../../../resources/records/declaration.ts';
import { credentials, profiles, reports, requests } from '../../../../resources/records/link.ts';
import { nodes } from '../../../../resources/records/node.ts';
import { seats } from '../../../../resources/records/seat.ts';
import { callControl, sendRequest } from '../../../../runtime/protocol/rpc/control.ts';
import { limits } from '../../../../runtime/protocol/link/limits.ts';
import { decodeToken } from '../../../../runtime/protocol/link/token.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { eventually } from '../../../support/eventually.ts';
import { resource, startPlane } from '../../../support/plane.ts';
import { rejection } from '../../../support/rejection.ts';
import { requestToken, invite, linked, linkFixture, ScriptedNode } from '../../../support/scripted-node.ts';

describe('membership of a mesh', function () {
  this.timeout(90_000);
  let plane, state, rogue, late;
  const shapeOf = (node, path) => node.has.declaration.shapes.find(({ id }) => id === `file:${path}`);
  const stateOf = (name) => state.get(nodes, name)?.state;
  const sync = () => callControl(plane.state, 'store', 'sync');
  const declare = (name) => plane.save({ [`${name}.yaml`]: resource('Node', name) });

  async function restartLink() {
    const ps = async () => (await callControl(plane.state, 'supervisor', 'ps')).find(({ name }) => name === 'link');
    const { pid, restarts } = await ps();
    process.kill(pid, 'SIGKILL');
    await eventually(async () => expect(await ps()).to.include({ state: 'running', restarts: restarts + 1 }));
  }

  before(async () => {
    plane = await startPlane({ 'rogue.yaml': resource('Node', 'rogue') });
    state = openState(plane.state);
    rogue = await linked(plane, 'rogue');
  });
  after(() => plane?.close());

  describe('when a Node', () => {
    let node;
    before(async () => {
      declare('brief');
      node = await linked(plane, 'brief');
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
      await requestToken(plane, 'brief');
      expect((await rejection(node.connect())).message).to.include('401');
    });
  });

  describe('mesh leave', () => {
    it('removes what the node runs, has its host leave, revokes it, and leaves it invited', async () => {
      const motd = { 'motd/module.yaml': resource('Module', 'motd'), 'motd/files/etc/motd': 'hello' };
      plane.save({ ...motd, 'motd.yaml': resource('Assignment', 'motd', { module: 'motd', node: 'guest' }) });
      declare('guest');
      const asked = [];
      const node = await linked(plane, 'guest', {
        methods: { leave: () => void asked.push(shapeOf(node, '/etc/motd')) },
      });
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

    it('refuses a node that holds a seat of the whole mesh', async () => {
      declare('keeper');
      await linked(plane, 'keeper');
      const seat = { module: { claims: ['mesh-store'] }, node: 'keeper', holds: ['mesh-store'] };
      plane.save({ 'seat.yaml': resource('Assignment', 'seat', seat) });
      await eventually(() => expect(state.get(seats, 'mesh-store')?.value.holder?.node).to.equal('keeper'));
      const { exitCode, stderr } = await plane.cli('leave', 'keeper', { reject: false });
      expect(stderr).to.include('keeper cannot leave yet: it holds mesh-store.');
      expect([exitCode, state.get(requests, 'leave.keeper')]).to.eql([1, undefined]);
    });

    it('takes --force for a node that is gone', async () => {
      const node = await linked(plane, 'guest');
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
      late = await invite(plane, 'late');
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
      expect((await rejection(invite(plane, 'frsh'))).message).to.include('Did you mean "fresh"');
      expect((await rejection(invite(plane, 'other'))).fix).to.include('kind: Node');
    });

    it('is for one node of one mesh, and one use, which may be repeated', async () => {
      const [first, spare] = [await invite(plane, 'fresh'), await invite(plane, 'fresh')];
      expect(await first.join({ node: 'late' })).to.include({ reason: 'UnknownToken' });
      expect(await first.join({ mesh: 'another' })).to.include({ reason: 'ForeignMesh' });
      const thief = new ScriptedNode(first.token);
      expect(await first.join()).to.include.keys(Object.keys(linkFixture('join').response));
      expect(await first.join()).to.include({ status: 200 });
      expect(await thief.join()).to.include({ reason: 'UsedToken' });
      expect(await spare.join()).to.include({ reason: 'UnknownToken' });
    });

    it('re-keys a joined node only with --replace, and then shuts out the old machine', async () => {
      expect((await rejection(invite(plane, 'rogue'))).fix).to.include('--replace');
      const successor = await invite(plane, 'rogue', {}, true);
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
