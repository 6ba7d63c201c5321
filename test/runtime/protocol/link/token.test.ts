import { once } from 'node:events';
import { createServer } from 'node:https';
import { expect } from 'chai';
import sinon from 'sinon';
import { WebSocket } from 'ws';
import { requireLinkKey } from '../../../../runtime/plane/keys/link-key.ts';
import { createLinkKey } from '../../../../runtime/plane/keys/main.ts';
import { dialable, parseAddress } from '../../../../runtime/protocol/link/address.ts';
import { Attempts } from '../../../../runtime/plane/link/attempts.ts';
import { isWrongKey, pinnedFetch, pinnedOptions } from '../../../../runtime/protocol/link/pinned.ts';
import { decodeToken, encodeToken } from '../../../../runtime/protocol/link/token.ts';
import { scratch } from '../../../support/folder.ts';
import { rejection } from '../../../support/rejection.ts';
import { linkFixture } from '../../../support/scripted-node.ts';

const { token, fields } = linkFixture('join');

describe('a join token', () => {
  it('of the first version still reads, also when a terminal has wrapped it', () => {
    expect(decodeToken(` ${token.slice(0, 80)}\r\n${token.slice(80)}\n`)).to.eql(fields);
    expect(encodeToken(fields)).to.equal(token);
  });

  it('is recognised as mistyped whichever character is wrong, and wherever it is cut', () => {
    for (let at = 'mesh1_'.length; at < token.length; at++) {
      const mistyped = token.slice(0, at) + (token[at] === 'A' ? 'B' : 'A') + token.slice(at + 1);
      for (const text of [mistyped, token.slice(0, at)])
        expect(() => decodeToken(text)).to.throw('mistyped or cut short');
    }
  });

  it('is told apart from other text, and from that of a later release', () => {
    expect(() => decodeToken('ace')).to.throw('not a join token');
    expect(() => decodeToken(token.replace('mesh1', 'mesh2'))).to.throw('later release');
  });

  it('names an address that can be dialled', () => {
    for (const listen of [':7443', '7443', '0.0.0.0:7443', '[::]:7443']) {
      expect(new URL(dialable(parseAddress(listen, '--listen'))).hostname).not.to.be.oneOf(['0.0.0.0', '[::]']);
    }
    expect(dialable(parseAddress('[::1]:7443', '--listen'))).to.equal('https://[::1]:7443');
    expect(() => parseAddress('hub:99999', '--listen')).to.throw('not an address');
  });
});

describe('refused joins', () => {
  afterEach(() => sinon.restore());

  it('shut out their own address alone, for a minute', () => {
    const [clock, attempts] = [sinon.useFakeTimers({ toFake: ['performance'] }), new Attempts()];
    for (let i = 0; i < 10; i++) attempts.failed('192.0.2.1');
    expect(() => attempts.check('192.0.2.1')).to.throw('limit of 10');
    expect(() => attempts.check('192.0.2.2')).not.to.throw();
    clock.tick(60_001);
    expect(() => attempts.check('192.0.2.1')).not.to.throw();
  });
});

describe('a pinned connection', () => {
  let server, key, url;
  let heard = 0;
  before(async () => {
    const state = scratch();
    await createLinkKey(state);
    key = requireLinkKey(state);
    server = createServer({ key: key.privateKey, cert: key.certificate }, (request, response) =>
      request.pipe(response),
    );
    server.on('request', () => heard++);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    url = `https://127.0.0.1:${server.address().port}/`;
  });
  after(() => server.close());

  it('sends nothing to a server with another key', async () => {
    expect(isWrongKey(await rejection(pinnedFetch(fields.pin)(url, { method: 'POST', body: 'secret' })))).to.equal(
      true,
    );
    const [error] = await once(new WebSocket(url.replace('https', 'wss'), pinnedOptions(fields.pin)), 'error');
    expect(isWrongKey(error)).to.equal(true);
    expect(heard).to.equal(0);
  });

  it('reaches the holder of the key under a name that its certificate does not have', async () => {
    expect(await (await pinnedFetch(key.pin)(url, { method: 'POST', body: 'hello' })).text()).to.equal('hello');
  });
});
