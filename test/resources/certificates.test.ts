import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import { expect } from 'chai';
import { certify, createRoot, DAY } from '../../resources/certificates.ts';

const issue = { now: Date.now(), expires: Date.now() + DAY, random: randomBytes };
const { publicKey, privateKey } = generateKeyPairSync('ec', {
  namedCurve: 'P-256',
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
});

/** What a client that trusts the root makes of a server that the root has certified for `name`. */
async function verdict(root, name, more = {}) {
  const cert = await certify(root, publicKey, [name], { ...issue, ...more });
  const server = createServer({ cert, key: privateKey }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connect({ host: '127.0.0.1', port: server.address().port, servername: name, ca: root.certificate });
  try {
    return await once(client, 'secureConnect').then(
      () => 'trusted',
      (error) => error.message,
    );
  } finally {
    client.destroy();
    server.close();
  }
}

describe("the mesh's root certificate", () => {
  it("vouches for the mesh's names and for no other", async () => {
    const root = await createRoot('test', 'internal', issue);
    expect(await verdict(root, 'git.hub.internal')).to.equal('trusted');
    expect(await verdict(root, 'example.org')).to.include('permitted subtree violation');
    expect(await verdict(root, 'git.notinternal')).to.include('permitted subtree violation');
  });

  it('takes a long suffix', async () => {
    const suffix = `${'a'.repeat(60)}.${'b'.repeat(60)}.example`;
    expect(await verdict(await createRoot('test', suffix, issue), `hub.${suffix}`)).to.equal('trusted');
  });

  it('does not vouch for a certificate that is made to be pinned', async () => {
    expect(await verdict(await createRoot('test', 'internal', issue), 'hub.internal', { pinned: true })).not.to.equal(
      'trusted',
    );
  });
});
