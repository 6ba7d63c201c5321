import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import sinon from 'sinon';
import { digestOfBytes } from '../../../../resources/digest.ts';
import { defineRecord, documentOf } from '../../../../resources/sdk/record.ts';
import { createSealer } from '../../../../runtime/plane/keys/sealer.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { eventually } from '../../../support/eventually.ts';
import { scratch } from '../../../support/folder.ts';

const notes = defineRecord({ name: 'note', rank: 1, writer: 'notes' });
const keys = defineRecord({ name: 'key', rank: 1, writer: 'notes', irreplaceable: true });
const put = (state, type, key, value) =>
  state.put(type.journal, [{ type, key, document: value && documentOf(type, key, value) }]);
const writer = (folder) => openState(folder, [notes, keys]);

function follow(folder) {
  const seen = { values: new Map(), wholes: 0, mark: undefined };
  seen.stop = openState(folder).watch([notes], ({ changes, whole, mark }) => {
    if (whole) seen.values.clear();
    seen.wholes += whole ? 1 : 0;
    seen.mark = mark;
    for (const { key, document } of changes) {
      if (document) seen.values.set(key, document.value);
      else seen.values.delete(key);
    }
  });
  return seen;
}

describe('the state', () => {
  it('keeps records private, under any key', async () => {
    const folder = scratch();
    const awkward = ['../up', '.hidden', 'tab\there', 'é/ü', 'x'.repeat(400)];
    for (const key of awkward) await put(writer(folder), notes, key, { key });
    expect(openState(folder).keys(notes)).to.have.members(awkward);
    expect(awkward.map((key) => openState(folder).get(notes, key).value.key)).to.deep.equal(awkward);
    expect(statSync(join(folder, 'records/note/%2Ehidden.json')).mode & 0o777).to.equal(0o600);
  });

  it('refuses a write by anybody but the one writer', async () => {
    const error = await put(openState(scratch()), notes, 'a', { n: 1 }).catch((it) => it);
    expect(error.message).to.equal('note records are written by notes alone');
  });

  it('delivers every batch to a watcher, through rotations of the journal and a new writer', async () => {
    const folder = scratch();
    const seen = follow(folder);
    const state = writer(folder);
    await put(state, notes, 'first', { n: 0 });
    await eventually(() => expect(seen.values.get('first')).to.deep.equal({ n: 0 }));
    const { wholes } = seen;
    for (let n = 1; n <= 12; n++) {
      await put(state, notes, 'big', { n, filler: 'é'.repeat(1_000_000) });
      await eventually(() => expect(seen.values.get('big')?.n).to.equal(n), { interval: 2 });
    }
    expect(statSync(join(folder, 'journal/note')).size).to.be.below(12_000_000);
    expect(seen.wholes).to.equal(wholes);
    const mark = await put(writer(folder), notes, 'first', undefined);
    await eventually(() => expect([...seen.values.keys()]).to.deep.equal(['big']));
    expect(seen.mark).to.deep.equal(mark).and.to.include({ revision: 14 });
    seen.stop();
  });

  it('keeps a journal small under a steady trickle of batches', async () => {
    const folder = scratch();
    const state = writer(folder);
    const clock = sinon.useFakeTimers({ toFake: ['performance'] });
    const sizes = [];
    try {
      for (let n = 0; n < 40; n++) {
        clock.tick(2000);
        await put(state, notes, 'one', { n, filler: 'x'.repeat(20_000) });
        sizes.push(statSync(join(folder, 'journal/note')).size);
      }
    } finally {
      clock.restore();
    }
    expect(Math.max(...sizes)).to.be.below(200_000);
  });

  it('never takes a truncated record for an absent one, and mends an irreplaceable one from its spare', async () => {
    const folder = scratch();
    await put(writer(folder), notes, 'a', { n: 1 });
    await put(writer(folder), keys, 'a', { n: 2 });
    for (const type of ['note', 'key']) truncateSync(join(folder, 'records', type, 'a.json'), 20);
    expect(openState(folder).get(notes, 'a').damaged).to.include('cut short');
    expect(openState(folder).get(keys, 'a').value).to.deep.equal({ n: 2 });
    await put(writer(folder), keys, 'a', undefined);
    expect(existsSync(join(folder, 'spare/key/a.json'))).to.equal(false);
  });

  it('refuses a newer format and leaves it untouched', async () => {
    const folder = scratch();
    await put(writer(folder), notes, 'a', { n: 1 });
    const path = join(folder, 'records/note/a.json');
    writeFileSync(path, '{"format":2}');
    expect(() => writer(folder).list(notes)).to.throw('format 2, and this release reads up to format 1');
    expect(readFileSync(path, 'utf8')).to.equal('{"format":2}');
  });

  it('stores content once, and does not serve what no longer matches its digest', () => {
    const folder = scratch();
    const { content } = openState(folder);
    const digest = content.put(Buffer.from('bytes'));
    writeFileSync(join(folder, 'content', digest), 'other');
    expect([content.get(digest), content.get('../keys/identity.json')]).to.deep.equal([undefined, undefined]);
    expect(content.put(Buffer.from('bytes'))).to.equal(digest);
    expect(String(content.get(digest))).to.equal('bytes');
  });

  it('stores many contents at once, beside those that it has', async () => {
    const { content } = openState(scratch());
    const all = ['a', 'b', 'b', 'c'].map((text) => Buffer.from(text));
    content.put(all[0]);
    await content.putAll(all);
    expect(all.map((bytes) => String(content.get(digestOfBytes(bytes))))).to.deep.equal(['a', 'b', 'b', 'c']);
  });

  it('gives all watchers in a process the same objects, those that it wrote too', async () => {
    const folder = scratch();
    await put(writer(folder), notes, 'a', { n: 1 });
    const state = writer(folder);
    const seen = [[], []];
    const stops = seen.map((all) =>
      state.watch([notes], ({ changes }) => all.push(...changes.map((it) => it.document))),
    );
    await put(state, notes, 'b', { n: 2 });
    expect(seen[0].map(({ value }) => value.n)).to.deep.equal([1, 2]);
    expect(seen[1]).to.have.ordered.members(seen[0]).and.to.have.ordered.members(state.list(notes));
    stops.forEach((stop) => stop());
  });

  it('seals equal secrets to equal bytes, which only the same key opens', () => {
    const sealer = createSealer('one key');
    const sealed = sealer.seal('line one\nline två');
    expect(sealed).to.deep.equal(sealer.seal('line one\nline två')).and.not.to.deep.equal(sealer.seal('line one'));
    expect(sealer.open(sealed)).to.equal('line one\nline två');
    expect(() => createSealer('another key').open(sealed)).to.throw();
  });
});
