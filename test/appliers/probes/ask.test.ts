import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer as createPlainServer } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect } from 'chai';
import { ask } from '../../../appliers/probes/ask.ts';
import { certify, createRoot, DAY } from '../../../resources/certificates.ts';
import { scratch } from '../../support/folder.ts';

const NAME = 'web.hub.internal';
const AMPLE = 20_000;

describe('a probe', () => {
  const { publicKey, privateKey: key } = generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  const issue = (from = 0, to = 9) => ({
    now: Date.now() + from * DAY,
    expires: Date.now() + to * DAY,
    random: randomBytes,
  });
  const servers = [];
  let root, other;
  before(
    async () => ([root, other] = await Promise.all([1, 2].map((n) => createRoot(`m${n}`, 'internal', issue(-99))))),
  );
  after(() => servers.forEach((server) => (server.close(), server.closeAllConnections?.())));

  /** Asks a server that answers each path with the status that it names, and `/hang` never. */
  async function asked(probe, { by = root, name = NAME, valid = issue(), timeout = AMPLE } = {}) {
    const cert = await certify(by, publicKey, [name], valid);
    const server = createServer({ key, cert }, ({ url, headers }, answer) => {
      if (url !== '/hang') answer.writeHead(headers.host === NAME ? Number(url.slice(1)) : 502).end('body');
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    return ask({ https: { address: '127.0.0.1', port, name: NAME, root: root.certificate, ...probe } }, timeout);
  }

  it('takes any answer of an app for one, and none of a gateway', async () => {
    const misses = await Promise.all([200, 302, 401, 404, 500, 502, 503, 504].map((it) => asked({ path: `/${it}` })));
    expect(misses.map((miss) => miss?.message ?? '')).to.eql([
      ...['', '', '', '', ''],
      ...[502, 503, 504].map((status) => `the answer is ${status}`),
    ]);
    expect((await asked({ path: '/hang' }, { timeout: 200 })).message).to.equal('no answer within 0.2 s');
  });

  it('says what is wrong with a certificate', async () => {
    const fault = async (...args) => (await asked(...args))?.message;
    expect(await fault({})).to.equal(undefined);
    expect(await fault({}, { valid: issue(-9, -1) })).to.include('expired at');
    expect(await fault({}, { valid: issue(60, 90) })).to.include('not valid before');
    expect(await fault({}, { name: 'blog.hub.internal' })).to.include('for another name');
    expect(await fault({}, { by: other })).to.include('not trusted');
    expect(await fault({ root: undefined }, { by: other })).to.equal(undefined);
    expect(await fault({ root: undefined }, { by: other, valid: issue(-9, -1) })).to.include('expired at');
  });

  it('asks a socket, a name server and a command', async () => {
    const socket = join(scratch(), 's');
    expect((await ask({ socket }, AMPLE)).message).to.equal('its socket is gone');
    servers.push(createPlainServer((_request, answer) => answer.writeHead(404).end()).listen(socket));
    expect(await ask({ socket }, AMPLE)).to.equal(undefined);

    const mute = createSocket('udp4');
    servers.push(mute);
    await once(mute.bind(0, '127.0.0.1'), 'listening');
    const dns = { server: `127.0.0.1:${mute.address().port}`, name: NAME };
    expect((await ask({ dns }, 100)).message).to.equal('no answer within 0.1 s');

    expect(await ask({ command: ['true'] }, AMPLE)).to.equal(undefined);
    expect((await ask({ command: ['sh', '-c', 'echo down >&2; false'] }, AMPLE)).message).to.equal('down');
  });
});
