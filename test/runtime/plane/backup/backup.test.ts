import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { Encrypter, generateX25519Identity } from 'age-encryption';
import { expect } from 'chai';
import { declarations } from '../../../../resources/records/declaration.ts';
import { writeArchive } from '../../../../runtime/plane/backup/archive.ts';
import { callControl } from '../../../../runtime/protocol/rpc/control.ts';
import { readIdentity } from '../../../../runtime/plane/keys/identity.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { eventually } from '../../../support/eventually.ts';
import { resource, startPlane } from '../../../support/plane.ts';

const app = (name) => ({
  [`${name}.yaml`]: resource('Assignment', name, { module: name, node: 'ace' }),
  [`${name}/module.yaml`]: resource('Module', name, { env: { KEY: { generate: { bytes: 16 } } } }),
  [`${name}/files/etc/${name}.liquid`]: '{{ env.KEY }}',
});

describe('backup and restore', function () {
  this.timeout(120_000);
  let plane, file, identity;
  const declaration = () => openState(plane.state).get(declarations, 'ace');
  const changed = (path) => statSync(plane.root('ace', path)).ctimeMs;

  async function loseAndRestore() {
    await plane.stop();
    rmSync(plane.state, { recursive: true });
    await plane.cli('restore', file, { input: `Recovery key:\n  ${identity.secretKey}\n` });
    await plane.start();
    await eventually(() => expect(plane.up.log).to.include('node linked'));
  }

  before(async () => {
    plane = await startPlane({ 'ace.yaml': resource('Node', 'ace'), ...app('old') });
    await plane.join('ace');
    await plane.ready();
    [file, identity] = [join(plane.folder, 'mesh.backup'), readIdentity(plane.state)];
    await plane.cli('backup', file);
  });
  after(() => plane?.close());

  it('writes a private, encrypted file, and overwrites nothing else', async () => {
    expect(statSync(file).mode & 0o777).to.equal(0o600);
    expect(readFileSync(file, 'latin1'))
      .to.match(/^age-encryption.org\/v1\n/)
      .and.not.include('AGE-SECRET');
    expect((await plane.cli('backup', join(plane.store, 'ace.yaml'), { reject: false })).stderr).to.include(
      'is not a backup',
    );
  });

  it('does not replace a good backup with a state that has lost a secret', async () => {
    const [state, good] = [join(plane.folder, 'damaged'), readFileSync(file)];
    await plane.cli('restore', file, '--state', state, { input: identity.secretKey });
    for (const place of ['records', 'spare']) writeFileSync(join(state, place, 'vault/old.json'), '{"format"');
    const { stderr } = await plane.cli('backup', file, '--state', state, { reject: false });
    expect(stderr).to.include('vault/old.json is damaged and has no good copy');
    expect(readFileSync(file).equals(good)).to.equal(true);
  });

  it('can hold the writers still, and lets them go when the backup dies', async () => {
    const [{ pid }] = await callControl(plane.state, 'supervisor', 'ps');
    const isStopped = () => /\) T /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    const [dying, stdin, stdout] = [new AbortController(), new PassThrough(), new PassThrough()];
    const frozen = callControl(plane.state, 'supervisor', 'freeze', {}, { stdin, stdout, signal: dying.signal }).catch(
      () => undefined,
    );
    await once(stdout, 'data');
    await eventually(() => expect(isStopped()).to.equal(true));
    dying.abort();
    await frozen;
    await eventually(() => expect(isStopped()).to.equal(false), { timeout: 10_000 });
  });

  it('restores nothing over a state, with a wrong key, or from a damaged, forged or newer file', async () => {
    const encrypter = new Encrypter();
    encrypter.addRecipient(identity.recipient);
    const forged = [{ path: 'keys/identity.json', bytes: Buffer.from('{"format":1,"secretKey":"mine"}') }];
    const cases = [
      { says: 'never overwrites', state: plane.state },
      { says: 'does not open', key: await generateX25519Identity() },
      { says: 'mistyped', key: identity.secretKey.slice(0, -1) },
      { says: 'cut short', bytes: readFileSync(file).subarray(0, -20) },
      { says: 'is in format 2', bytes: await encrypter.encrypt(gzipSync('{"format":2}\n')) },
      {
        says: 'not written by this mesh',
        bytes: await buffer(await writeArchive(identity.recipient, identity.id, forged)),
      },
    ];
    await Promise.all(
      cases.map(async ({ says, state, key = identity.secretKey, bytes = readFileSync(file) }, index) => {
        const [from, into] = [join(plane.folder, `file-${index}`), state ?? join(plane.folder, `state-${index}`)];
        writeFileSync(from, bytes);
        const { exitCode, stderr } = await plane.cli('restore', from, '--state', into, {
          env: { MESH_RECOVERY_KEY: key },
          reject: false,
        });
        expect(stderr).to.include(says).and.not.include(key);
        expect(exitCode).to.equal(2);
        if (!state) expect(existsSync(into) ? readdirSync(into) : []).to.eql([]);
      }),
    );
  });

  it('brings a host back without joining again, and changes nothing on it', async () => {
    const before = [changed('/etc/old'), declaration().value.declaration];
    await loseAndRestore();
    await plane.ready();
    expect([changed('/etc/old'), declaration().value.declaration]).to.eql(before);
  });

  it('sends nothing after an old backup until the changes are confirmed', async () => {
    plane.save(app('new'));
    await plane.ready();
    const [before, secret] = [changed('/etc/new'), readFileSync(plane.root('ace', '/etc/new'), 'utf8')];
    await loseAndRestore();
    await eventually(() => expect(declaration().holds).to.have.length(1));
    await eventually(() => expect(declaration().conditions[0].detail).to.eql(['change file:/etc/new']));
    expect(changed('/etc/new')).to.equal(before);
    expect((await plane.cli('confirm', '--yes', { all: true })).all).to.include('change file:/etc/new');
    await plane.ready();
    expect(readFileSync(plane.root('ace', '/etc/new'), 'utf8')).not.to.equal(secret);
  });

  it('brings back the same mesh from its key alone', async () => {
    const state = join(plane.folder, 'key-only');
    await plane.cli('restore', '--key-only', '--state', state, { input: (await plane.cli('recovery-key')).stdout });
    expect(readIdentity(state)).to.eql(identity);
  });
});
