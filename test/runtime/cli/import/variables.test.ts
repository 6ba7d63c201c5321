import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { renderTemplate } from '../../../../resources/templates/render.ts';
import { interpolate } from '../../../../runtime/cli/import/compose/interpolate.ts';
import { textOf } from '../../../../runtime/cli/import/field.ts';
import { verbatim } from '../../../../runtime/cli/import/variables.ts';
import { createIdentity } from '../../../../runtime/plane/keys/identity.ts';
import { decryptSecret } from '../../../../runtime/plane/store/secrets.ts';
import { scratch } from '../../../support/folder.ts';
import { rejection } from '../../../support/rejection.ts';
import { imported } from './imported.ts';

const pair = {
  'compose.yaml': `services:
  app:
    image: app
    environment: {DB_PASS: hunter22, URL: "postgres://u:hunter22@db/x", DSN: "x://u:\${OTHER}@db", TZ: UTC, MODE: a}
    secrets: [{source: api, target: key, uid: "7", mode: 0400}]
  db:
    image: db
    environment: [POSTGRES_PASSWORD=hunter22, TZ=UTC]
secrets: {api: {file: api.txt}}`,
  '.env': 'OTHER=swordfish',
  'api.txt': 'from-a-file\n',
};

describe("an import's variables", () => {
  it('are interpolated in every form', () => {
    const scope = { lookUp: (name) => ({ SET: 'v', EMPTY: '' })[name], unset() {}, malformed: () => new Error() };
    const forms = {
      '$SET ${SET}x $$SET $ 5$': 'v vx $SET $ 5$',
      '${EMPTY:-d} ${EMPTY-d} ${NO-d} ${SET:-d}': 'd  d v',
      '${EMPTY:+r} ${EMPTY+r} ${NO+r} ${SET:+r}': ' r  r',
      '${NO:-${NO:-${SET}}} ${NO:-{"a":1}} ${SET:?why}': 'v {"a":1} v',
    };
    for (const [text, result] of Object.entries(forms)) expect(textOf(interpolate(text, scope))).to.equal(result);
  });

  it('are read from env files as Compose reads them', async () => {
    const lines = [
      'export A = one # why',
      'B="two\\n${A}"',
      "C='$A \\n'",
      'D=a#b',
      'E="x',
      'y"',
      'F=',
      '# G=1',
      'H',
      'I=file',
    ];
    const text = 'services: {web: {image: web, env_file: web.env, environment: {I: own}}}';
    const { module } = await imported({ 'compose.yaml': text, 'web.env': lines.join('\n') });
    expect(module.env).to.deep.equal({ A: 'one', B: 'two\none', C: '$A \\n', D: 'a#b', E: 'x\ny', F: '', I: 'own' });
    const broken = await rejection(imported({ 'compose.yaml': text, 'web.env': 'A=1\nB="hunter22\n' }));
    expect(broken.message).to.include('web.env:2:1').and.not.include('hunter22');
  });

  it('keep their defaults in the module and their values in the assignment', async () => {
    const text = 'services: {web: {image: web, environment: {A: "${A:-1}", B: "${B:-2}", C: $C, D: $D}}}';
    const { module, assignment, notes } = await imported(
      { 'compose.yaml': text, '.env': 'B=3\nC=4' },
      { shell: { C: '5' } },
    );
    expect(module.env).to.deep.equal({ A: '1', B: '2', C: { required: true }, D: { required: true } });
    expect(assignment.env).to.deep.equal({ B: '3', C: '5', D: '' });
    expect(notes('needs').join()).to.include('D is not set');
    expect(notes('differs').join()).to.include('C was taken from this shell');
  });

  it('are shared between services, and encrypted where the store has a key', async () => {
    const { recipient, secretKey } = await createIdentity(scratch());
    const out = scratch({
      'mesh.yaml': `apiVersion: mesh/v1\nkind: Mesh\nmetadata: {name: m}\nspec: {key: ${recipient}}\n`,
    });
    const { module, files, read, said } = await imported(pair, { out });
    expect(module.containers.db.env).to.deep.equal({ POSTGRES_PASSWORD: { from: 'DB_PASS' }, TZ: { from: 'TZ' } });
    expect(module.containers.app.env).to.deep.include({
      MODE: 'a',
      URL: { template: 'postgres://u:{{ env.DB_PASS }}@db/x' },
    });
    expect(module.config).to.deep.equal({ 'app/run/secrets/key': { mode: '0400', owner: '7:0' } });
    expect(files.map(read).join() + said).to.not.match(/hunter22|swordfish|from-a-file/);
    const open = (name) => decryptSecret(secretKey, parse(read(`secrets/${name}.yaml`)).spec.age);
    expect(await Promise.all(['app-db-pass', 'app-other', 'app-api'].map(open))).to.deep.equal([
      'hunter22',
      'swordfish',
      'from-a-file\n',
    ]);
  });

  it('are said to be in plain text where it has none, and a secret file is never copied', async () => {
    const { files, read, notes, said } = await imported(pair);
    expect(notes('plain').map((note) => /: (\w+)/.exec(note)[1])).to.deep.equal(['DB_PASS', 'OTHER']);
    expect(notes('needs').join()).to.include('9 secrets.api');
    expect(files.map(read).join()).to.not.include('from-a-file');
    expect(said).to.not.match(/hunter22|swordfish/);
  });

  it("do not tie a client's password to a root password that happens to equal it", async () => {
    const { module } = await imported(`services:
  app: {image: app, environment: [DB_PASSWORD=same]}
  db: {image: db, environment: [MYSQL_ROOT_PASSWORD=same, MYSQL_PASSWORD=same]}`);
    expect(module.containers.db.env).to.deep.equal({
      MYSQL_ROOT_PASSWORD: { from: 'MYSQL_ROOT_PASSWORD' },
      MYSQL_PASSWORD: { from: 'DB_PASSWORD' },
    });
  });

  it('keep text that looks like a template', () => {
    const text = fc.string({ unit: fc.constantFrom('{', '}', '%', '-', 'a', ' ') });
    const kept = (it) => renderTemplate(`${verbatim(it)}{{ env.A }}`, { env: { A: '!' } }) === `${it}!`;
    fc.assert(fc.property(text, kept), { seed: 1, numRuns: 200 });
  });
});
