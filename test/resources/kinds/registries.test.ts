import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { build } from 'esbuild';
import { kindOf, KINDS, kinds } from '../../../resources/kinds/index.ts';
import { referencesOf } from '../../../resources/kinds/references.ts';
import { recordLabel, recordTypeOf, recordTypes, stageTypes } from '../../../resources/records/index.ts';
import { loadControllers, mismatchOf } from '../../../runtime/plane/reconcile/controllers.ts';
import { resourceSchema } from '../../../runtime/plane/store/json-schema.ts';
import { fieldsBelow } from '../../reference/fields.ts';

const root = join(import.meta.dirname, '../../..');
const twice = (words) => words.filter((word, at) => words.indexOf(word) !== at);

describe('the registries', () => {
  it('load no library and no controller', async () => {
    const entryPoints = ['resources/kinds/index.ts', 'resources/records/index.ts'];
    const options = { absWorkingDir: root, outdir: 'none', platform: 'node', packages: 'external' };
    const { metafile } = await build({ ...options, entryPoints, bundle: true, write: false, metafile: true });
    const heavy = Object.entries(metafile.inputs).flatMap(([file, { imports }]) =>
      imports.flatMap(({ path }) => (/^(node:|resources\/|\.)/.test(path) ? [] : [`${file} imports ${path}`])),
    );
    expect(heavy, "a kind's file gets zod from its `spec` function, and does not import sdk/index.ts").to.eql([]);
  });

  it('have every folder of controllers/, each with the stages of the records that name it', async () => {
    const folders = readdirSync(join(root, 'controllers'), { withFileTypes: true }).filter((it) => it.isDirectory());
    expect(
      (await loadControllers()).map(({ name }) => name),
      "a controller runs once a record names it as `writer`, and that record is in its kind's `status.records`",
    ).to.have.members(folders.map(({ name }) => name));
  });

  it('say what a controller lacks', async () => {
    const [seats, roster] = await loadControllers(['seats', 'roster']);
    expect(mismatchOf('seats', undefined)).to.include('must export a `controller` with the name "seats"');
    expect(mismatchOf('seats', { ...seats, stages: [] })).to.equal('has no stage that writes the record "seat"');
    const stages = [...seats.stages, ...roster.stages];
    expect(mismatchOf('seats', { ...seats, stages })).to.include('writes the record "settings", which needs');
  });

  it('give no two kinds, and no two records, one name', () => {
    const words = KINDS.flatMap((kind) => [
      ...new Set([kind.toLowerCase(), kinds[kind].plural]),
      ...kinds[kind].shortNames,
    ]);
    expect(twice([...words, 'instance', 'instances', 'record', 'records', 'all'])).to.deep.equal([]);
    expect(
      words.filter((word) => !kindOf(word)),
      'write these in lower case',
    ).to.deep.equal([]);
    expect(twice(recordTypes.flatMap(({ name, title }) => [...new Set([name, title.toLowerCase()])]))).to.eql([]);
    expect(stageTypes.filter(({ name }) => !/^[a-z][a-z-]*$/.test(name))).to.deep.equal([]);
  });

  it('have references only in fields that exist', () => {
    const unknown = KINDS.flatMap((kind) => {
      const paths = fieldsBelow(resourceSchema(kind).properties.spec).map(({ path }) =>
        path.replace(/\.NAME\b|\[\]/g, '.*'),
      );
      const strays = kinds[kind].references.filter(({ field }) => !paths.includes(field.replace(/\.\*$/, '')));
      return strays.map(({ field }) => `${kind}: ${field}`);
    });
    expect(unknown).to.deep.equal([]);
  });

  it('find what a resource names, through lists and maps', () => {
    const env = { A: 'text', B: { secret: 'token' } };
    expect(referencesOf({ kind: 'Assignment', spec: { module: { env: {} }, node: 'ace', env } })).to.deep.equal([
      { kind: 'Node', name: 'ace', path: ['spec', 'node'] },
      { kind: 'Secret', name: 'token', path: ['spec', 'env', 'B', 'secret'] },
    ]);
    expect(referencesOf({ kind: 'Module', spec: { dependsOn: ['a'] } })).to.deep.equal([
      { kind: 'Module', name: 'a', path: ['spec', 'dependsOn', 0] },
    ]);
  });

  it('know records by their plain and their stored names', () => {
    const typed = { vault: ['identity', 'Identities', 'vaults'], ledger: ['migrationlog', 'migrationLogs', 'ledger'] };
    for (const [name, words] of Object.entries({ ...typed, tally: ['REMOVALWINDOW', 'tally'] }))
      for (const word of words) expect(recordTypeOf(word).name).to.equal(name);
    expect(['vault/db', 'node/vault'].map(recordLabel)).to.deep.equal(['identity/db', 'node/vault']);
  });
});
