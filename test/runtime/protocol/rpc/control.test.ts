import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { expect } from 'chai';
import { Failure } from '../../../../resources/failure.ts';
import { STREAM_WINDOW } from '../../../../resources/link.ts';
import { callControl, isNotRunning, serveControl } from '../../../../runtime/protocol/rpc/control.ts';
import { Multiplexer } from '../../../../runtime/protocol/rpc/multiplexer.ts';
import { eventually } from '../../../support/eventually.ts';
import { scratch } from '../../../support/folder.ts';
import { rejection } from '../../../support/rejection.ts';

describe('calls over a control socket', () => {
  const state = join(scratch(), 'deep'.repeat(40));
  const seen = { aborted: 0 };
  const methods = {
    cat: (_params, { stdin, stdout }) => pipeline(stdin, stdout).then(() => 'done'),
    relay: (params, call) => callControl(state, 'test', 'cat', params, call),
    refuse: () => Promise.reject(new Failure('No.', 'Ask nicely.', 1)),
    noticed: async (_params, { notices }) => (await once(notices, 'notice'))[0],
    wait: (_params, { stdout, signal }) => stdout.write('.') && once(signal, 'abort').then(() => seen.aborted++),
  };
  let server;
  before(async () => (server = await serveControl(state, 'test', methods)));
  after(() => server.close());

  it('carry megabytes both ways unchanged, through a relay, in a folder too deep for a socket', async () => {
    const [bytes, stdout] = [randomBytes(2_000_000), new PassThrough()];
    const echoed = buffer(stdout);
    expect(await callControl(state, 'test', 'relay', {}, { stdin: Readable.from([bytes]), stdout })).to.equal('done');
    stdout.end();
    expect((await echoed).equals(bytes)).to.equal(true);
  });

  it('keep the fix and the exit code of a failure', async () => {
    expect(await rejection(callControl(state, 'test', 'refuse'))).to.include({
      message: 'No.',
      fix: 'Ask nicely.',
      exitCode: 1,
    });
  });

  it('refuse a method that every object has', async () => {
    expect((await rejection(callControl(state, 'test', 'constructor'))).message).to.include('no call named');
  });

  it('pass notices to the callee', async () => {
    const notices = new EventEmitter();
    const answer = callControl(state, 'test', 'noticed', {}, { notices });
    await eventually(() => expect(notices.emit('notice', { rows: 24 })).to.equal(true));
    expect(await answer).to.eql({ rows: 24 });
  });

  it('abort the callee when they are cancelled', async () => {
    const [stopping, stdout] = [new AbortController(), new PassThrough()];
    stdout.once('data', () => stopping.abort());
    const error = await rejection(callControl(state, 'test', 'wait', {}, { stdout, signal: stopping.signal }));
    expect(error.code).to.equal('CANCELLED');
    await eventually(() => expect(seen.aborted).to.equal(1));
  });

  it('tell a control plane that is not running from one that stops mid-call', async () => {
    expect(isNotRunning(await rejection(callControl(scratch(), 'test', 'cat')))).to.equal(true);
    const [brief, stdout] = [await serveControl(state, 'brief', methods), new PassThrough()];
    stdout.once('data', () => brief.close());
    expect((await rejection(callControl(state, 'brief', 'wait', {}, { stdout }))).message).to.include('stopped before');
  });
});

describe('the multiplexer', () => {
  it('stops a writer one window ahead of a reader that does not read', async () => {
    let sent = 0;
    const callee = new Multiplexer(
      (frame) => {
        if (frame.type === 'data') sent += Buffer.from(frame.data, 'base64').length;
        caller.receive(frame);
      },
      { flood: (_params, { stdout }) => void stdout.write(Buffer.alloc(10 * STREAM_WINDOW)) },
    );
    const caller = new Multiplexer((frame) => callee.receive(frame));
    const stdout = new PassThrough();
    const done = caller.call('flood', {}, { stdout });
    await new Promise(setImmediate);
    expect(sent).to.equal(STREAM_WINDOW);
    stdout.resume();
    await done;
    expect(sent).to.equal(10 * STREAM_WINDOW);
  });

  it('cancels a call whose other side ignores the window', async () => {
    const frames = [];
    const caller = new Multiplexer((frame) => frames.push(frame));
    const call = caller.call('logs', {}, { stdout: new PassThrough() });
    const data = Buffer.alloc(STREAM_WINDOW).toString('base64');
    for (let i = 0; i < 2; i++) caller.receive({ type: 'data', channel: frames[0].channel, stream: 'out', data });
    expect((await rejection(call)).message).to.include('more than it had been given room for');
    expect(frames.at(-1).type).to.equal('cancel');
  });
});
