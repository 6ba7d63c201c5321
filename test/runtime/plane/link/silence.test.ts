import { EventEmitter } from 'node:events';
import { expect } from 'chai';
import sinon from 'sinon';
import { Session } from '../../../../runtime/plane/link/session.ts';
import { silentLog } from '../../../../runtime/platform/log/entry.ts';
import { linkFixture } from '../../../support/scripted-node.ts';

describe('a node that stops answering pings', () => {
  it('is silent after three, well again with one answer, and disconnected since it was last heard after nine', () => {
    const socket = Object.assign(new EventEmitter(), { ping() {}, send() {}, terminate: sinon.spy() });
    const [profiles, none] = [new Map(), new Map()];
    const session = new Session(
      {
        sessions: new Map(),
        tables: { profiles, reports: new Map(), requests: none },
        mirrors: { declarations: none, settings: none },
        listen: '192.0.2.1:7443',
        log: silentLog,
        counts: {},
      },
      'ace',
      socket,
      '192.0.2.2',
      () => {},
    );
    socket.emit('message', Buffer.from(JSON.stringify(linkFixture('host-messages')[0])));
    const after = (beats) => (Array.from({ length: beats }, () => session.beat()), profiles.get('ace'));
    expect(after(3).silentSince).to.equal(undefined);
    expect(after(1).silentSince).to.be.a('number');
    socket.emit('pong');
    expect(after(0)).to.include({ connected: true, silentSince: undefined });
    const { silentSince, connected } = after(9);
    expect([connected, socket.terminate.called]).to.eql([true, false]);
    expect(after(1)).to.include({ connected: false, since: silentSince }).and.not.have.property('silentSince');
  });
});
