import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import sinon from 'sinon';
import { Monitor } from '../../../appliers/container/health.ts';
import { probe } from '../../../appliers/container/probe.ts';

describe('health checks', () => {
  afterEach(() => sinon.restore());

  it('looks often until the first success, then at its interval, and needs failures in a row', async () => {
    const clock = sinon.useFakeTimers();
    const [check, changed] = [sinon.stub().resolves('refused'), sinon.spy()];
    const monitor = new Monitor({ tcp: 1, interval: 1000, retries: 2 }, 0, check, changed);
    await clock.tickAsync(50);
    check.resolves(undefined);
    await clock.tickAsync(25);
    expect([monitor.verdict, changed.callCount]).to.eql(['healthy', 1]);
    check.resetHistory();
    check.resolves('refused');
    await clock.tickAsync(1000);
    expect([monitor.verdict, check.callCount]).to.eql(['healthy', 1]);
    await clock.tickAsync(1000);
    expect([monitor.verdict, changed.callCount]).to.eql(['unhealthy', 2]);
    monitor.stop();
  });

  it('counts no failure in the start period', async () => {
    const clock = sinon.useFakeTimers();
    const monitor = new Monitor(
      { tcp: 1, interval: 100, retries: 1, startPeriod: 5000 },
      0,
      async () => 'no',
      () => {},
    );
    await clock.tickAsync(5000);
    expect(monitor.verdict).to.equal('starting');
    await clock.tickAsync(300);
    expect(monitor.verdict).to.equal('unhealthy');
    monitor.stop();
  });

  it('takes any status below 400, follows no redirect, and gives up on silence', async () => {
    const server = createServer(({ url }, response) => {
      if (url !== '/silent') response.writeHead(Number(url.slice(1)), { location: '/500' }).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    const get = (http, timeout = 10_000) => probe({ http, port }, { address: '127.0.0.1' }, timeout);
    try {
      expect([await get('/204'), await get('/302')]).to.eql([undefined, undefined]);
      expect(await get('/503')).to.contain('answered 503');
      expect(await get('/silent', 50)).to.contain('did not answer in time');
    } finally {
      server.close().closeAllConnections();
    }
    expect(await get('/204')).to.contain('refused the connection');
  });
});
