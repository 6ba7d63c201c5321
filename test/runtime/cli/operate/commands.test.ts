import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { assigned, moduleOf, script } from '../../../support/modules.ts';
import { resource, startPlane } from '../../../support/plane.ts';

const note = (word) => script(`echo "${word} $MESH_USER" >>"$MESH_ROOT/provisioner.log"`);
const steps = Object.fromEntries(['grant', 'revoke', 'purge'].map((step) => [`provisioner/${step}`, note(step)]));
const app = moduleOf(
  'app',
  {
    env: { KEY: { generate: { bytes: 8 } } },
    requires: { token: { env: { TOKEN: 'password' } } },
    capabilities: { echo: { from: 'all' } },
  },
  {
    'migrations/001-start': script('echo once >>"$MESH_ROOT$MESH_DATA/migrated"'),
    'jobs/report': script('cat "$MESH_ROOT$MESH_DATA/migrated"; exit 4'),
    'capabilities/echo': script('printf "%s|" "$@" "$(cat)" "${MESH_CALLER:-operator}"'),
  },
);

describe('the commands for modules, against a partial host', function () {
  this.timeout(90_000);
  let plane;
  const attempt = (...words) => plane.cli(...words, { reject: false });

  before(async () => {
    const provider = { ...moduleOf('tokens', { provides: { token: {} } }, steps), ...assigned('tokens') };
    plane = await startPlane({ 'ace.yaml': resource('Node', 'ace'), ...provider, ...app, ...assigned('app') });
    await plane.join('ace');
    await plane.ready('assignment/app');
  });

  after(() => plane?.close());

  it('run a job and call a capability, with arguments, stdin and exit code as they are', async () => {
    const [job, called, byNode] = await Promise.all([
      attempt('run', 'app'),
      plane.cli('call', 'app', 'echo', '--', '--flag', '$(a b)', { input: 'in' }),
      plane.cli('call', 'app/echo', '--node', 'ace', '--root', plane.root('ace')),
    ]);
    expect(job).to.include({ stdout: 'once', exitCode: 4 });
    expect([called.stdout, byNode.stdout]).to.deep.equal(['--flag|$(a b)|in|operator|', '|ace|']);
  });

  it('say what there is when a name is wrong', async () => {
    const said = await Promise.all([
      attempt('run', 'app/reprot'),
      attempt('exec', 'app'),
      attempt('secret', 'rotate', 'app'),
      attempt('purge', 'app', '--yes'),
    ]);
    expect(said.map(({ exitCode }) => exitCode)).to.deep.equal([1, 1, 2, 1]);
    ['"report"', 'app has no container', 'KEY, token', 'the assignment app uses it'].forEach((text, at) =>
      expect(said[at].stderr).to.contain(text),
    );
  });

  it('give a Secret back byte for byte, and rotate credentials through the variable that holds them', async () => {
    const [before] = await Promise.all([
      plane.cli('secret', 'get', 'app/TOKEN'),
      plane.cli('secret', 'set', 'mine', { input: 'a\n"b" é' }),
    ]);
    await plane.cli('secret', 'rotate', 'app/TOKEN');
    const [after, mine] = await Promise.all([
      plane.cli('secret', 'get', 'app', 'TOKEN'),
      plane.cli('secret', 'get', 'mine'),
    ]);
    expect(mine.stdout).to.equal('a\n"b" é');
    expect(after.stdout)
      .to.match(/^[0-9a-f]{48}$/)
      .and.not.equal(before.stdout);
  });

  it('warn that an app may have stored a secret, before they replace it', async () => {
    const [rotated, set] = await Promise.all([
      plane.cli('secret', 'rotate', 'app/KEY'),
      plane.cli('secret', 'set', 'mine', { input: 'another' }),
    ]);
    expect(rotated.stderr).to.match(/has stored the old value[^]*mesh secret get app\/KEY[^]*Rotated app\/KEY/);
    expect(set.stderr).to.match(/has stored the old value[^]*Wrote/);
  });

  it('purge the data of a deleted assignment, and nothing that a link in it leads to', async () => {
    const [data, outside] = [plane.root('ace', 'var/lib/mesh/data/app'), plane.root('ace', 'photos')];
    mkdirSync(outside);
    writeFileSync(`${outside}/one`, '');
    symlinkSync(outside, `${data}/link`);
    plane.save({ 'app.yaml': null });
    expect((await plane.cli('purge')).stdout).to.contain('the secret KEY');
    expect((await plane.cli('purge', 'app', '--yes')).stdout).to.equal('Purged app.');
    expect([existsSync(data), existsSync(`${outside}/one`)]).to.deep.equal([false, true]);
    const log = readFileSync(plane.root('ace', 'provisioner.log'), 'utf8').trim().split('\n');
    expect(log).to.have.members(['grant u1_app', 'grant u2_app', 'revoke u1_app', 'revoke u2_app', 'purge u2_app']);
    expect(log.at(-1)).to.equal('purge u2_app');
  });
});
