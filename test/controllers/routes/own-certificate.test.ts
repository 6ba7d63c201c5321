import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { ownCertificate } from '../../../controllers/routes/own-certificate.ts';
import { certify, createRoot, DAY } from '../../../resources/certificates.ts';

const issue = { now: Date.now(), expires: Date.now() + DAY, random: randomBytes };
const keys = () =>
  generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'sec1', format: 'pem' },
  });

function check(text, name = 'code.example.com') {
  const view = { get: () => ({ sealed: text }) };
  const tools = { open: ({ sealed }) => sealed, seal: (sealed) => ({ sealed }) };
  return ownCertificate(view, tools, { secret: 'own', at: () => undefined }, { names: [{ name, internal: false }] });
}

describe("a route's own certificate", () => {
  const { publicKey, privateKey } = keys();
  let certificate;
  before(async () => {
    certificate = await certify(await createRoot('test', 'example.com', issue), publicKey, ['*.example.com'], issue);
  });

  it('is taken with its key first or last, and with any line ends', () => {
    const { certificate: taken } = check(certificate + privateKey);
    expect(taken.expires).to.be.closeTo(issue.expires, 1000);
    expect(check(`${privateKey}Bag Attributes\n${certificate}`.replaceAll('\n', '\r\n')).certificate).to.eql(taken);
  });

  it('is refused with the cause', () => {
    expect(check(certificate).refusal.message).to.include('does not hold a certificate chain and its unencrypted key');
    expect(check('hunter2').refusal.message).not.to.include('hunter2');
    expect(check(certificate + keys().privateKey).refusal.message).to.include('does not belong');
    expect(check(certificate + privateKey, 'example.net').refusal.message).to.include('not for example.net');
  });
});
