import { expect } from 'chai';
import { digestOfBytes } from '../../../../resources/digest.ts';
import { defineRecord, documentOf } from '../../../../resources/sdk/record.ts';
import { cachedState } from '../../../../runtime/plane/state/cache.ts';
import { eventually } from '../../../support/eventually.ts';

const notes = defineRecord({ name: 'note', rank: 1, writer: 'notes', journal: 'desk' });
const keys = defineRecord({ name: 'key', rank: 1, writer: 'notes', journal: 'desk', irreplaceable: true });
const others = defineRecord({ name: 'other', rank: 1, writer: 'others' });
const types = [notes, keys, others];

/** Without a value, it deletes. */
const change = (type, key, value) => ({ type, key, document: value && documentOf(type, key, value) });
const valuesOf = (state, type) => Object.fromEntries(state.list(type).map(({ key, value }) => [key, value]));
const refusal = (commit) =>
  commit.then(
    () => expect.fail('the write was accepted'),
    (error) => error,
  );

/**
 * What every backing must do. `create` makes an empty store, and gives a function that connects to it, as each process
 * of a control plane would. It is tested through the cache, which is all that uses a backing.
 */
export function backingContract(create) {
  let connect, opened;
  async function open(writes = [], options = {}) {
    const state = cachedState(await connect(), { writes, ...options });
    opened.push(state);
    await state.load(types);
    return state;
  }

  /** What a watcher has been told, after each batch. */
  function follow(state) {
    const [values, history] = [new Map(), []];
    state.watch([notes, keys], ({ changes, whole, mark }) => {
      if (whole) values.clear();
      for (const { type, key, document } of changes) {
        if (document) values.set(`${type.name}/${key}`, document.value);
        else values.delete(`${type.name}/${key}`);
      }
      history.push({ values: Object.fromEntries(values), mark });
    });
    return history;
  }

  beforeEach(async () => ([connect, opened] = [await create(), []]));
  afterEach(() => opened.forEach((state) => state.close()));

  it('starts empty, with no mark', async () => {
    const state = await open();
    expect([state.list(notes), state.get(notes, 'a'), state.mark('desk')]).to.deep.equal([[], undefined, undefined]);
  });

  it('loads what was committed, under any key, in the order of the keys', async () => {
    const awkward = ['../up', '.hidden', 'tab\there', 'x'.repeat(400), 'é/ü'];
    const writer = await open([notes, keys]);
    await writer.put('desk', [...awkward.toReversed().map((key) => change(notes, key, { key }))]);
    await writer.put('desk', [change(keys, 'a', { n: 1 }), change(keys, 'b', { n: 2 })]);
    const mark = await writer.put('desk', [change(keys, 'a'), change(keys, 'never'), change(keys, 'b', { n: 3 })]);
    for (const state of [writer, await open()]) {
      expect(state.keys(notes)).to.deep.equal(awkward);
      expect(awkward.map((key) => state.get(notes, key).value.key)).to.deep.equal(awkward);
      expect(valuesOf(state, keys)).to.deep.equal({ b: { n: 3 } });
      expect(state.mark('desk')).to.deep.equal(mark);
    }
  });

  it('raises the revision for a significant batch and for the first of a writer, and keeps what it had seen', async () => {
    const first = await open([notes]);
    const marks = [
      await first.put('desk', []),
      await first.put('desk', [change(notes, 'a', { n: 1 })]),
      await first.put('desk', [change(notes, 'a', { n: 2 })], { significant: false }),
      await first.put('desk', [], { seen: { other: 7 } }),
      await (await open([notes])).put('desk', [], { significant: false }),
    ];
    expect(marks.map(({ revision }) => revision)).to.deep.equal([1, 2, 2, 2, 3]);
    expect(marks[3].seen).to.deep.equal({ other: 7 });
  });

  it('shows followers each batch whole, in order and with its mark', async () => {
    const writer = await open([notes, keys]);
    const pair = (n) => [change(notes, 'a', { n }), change(keys, 'a', { n })];
    await writer.put('desk', pair(1));
    const histories = [follow(writer), follow(await open())];
    await Promise.all(Array.from({ length: 19 }, (_, at) => writer.put('desk', pair(at + 2))));
    for (const history of histories) {
      await eventually(() => expect(history.at(-1).mark.revision).to.equal(20));
      const revisions = history.map(({ mark }) => mark.revision);
      expect(revisions).to.deep.equal(revisions.toSorted((a, b) => a - b));
      expect(history.map(({ values }) => values)).to.deep.equal(
        revisions.map((n) => ({ 'note/a': { n }, 'key/a': { n } })),
      );
    }
  });

  it('keeps followers up to date when the writer changes, the old writer among them', async () => {
    const first = await open([notes]);
    const histories = [follow(first), follow(await open())];
    await first.put('desk', [change(notes, 'a', { n: 1 })]);
    const mark = await (await open([notes])).put('desk', [change(notes, 'a'), change(notes, 'b', { n: 2 })]);
    for (const history of histories)
      await eventually(() => expect(history.at(-1)).to.deep.equal({ values: { 'note/b': { n: 2 } }, mark }));
  });

  it('gives each later writer a higher token', async () => {
    const tokens = [];
    for (let n = 0; n < 5; n++) tokens.push(await (await connect()).takeOver('desk').token);
    expect(tokens).to.deep.equal([...new Set(tokens)].sort((a, b) => a - b));
  });

  it('refuses a writer that has been taken over from, and changes nothing', async () => {
    const told = [];
    const earlier = await open([notes, keys], { onSuperseded: (error) => told.push(error) });
    const mark = await earlier.put('desk', [change(notes, 'a', { n: 1 }), change(keys, 'a', { n: 1 })]);
    const later = await open([notes, keys]);
    for (const batch of [[change(notes, 'a', { n: 2 })], [change(notes, 'b', { n: 2 })], [change(keys, 'a')], []]) {
      const error = await refusal(earlier.put('desk', batch));
      expect(error).to.include({ name: 'Failure', code: 'SUPERSEDED' });
      expect(error.message).to.include('Another process has taken over writing the desk records');
    }
    expect(told).to.have.length(4);
    const reader = await open();
    expect([valuesOf(reader, notes), valuesOf(reader, keys)]).to.deep.equal([{ a: { n: 1 } }, { a: { n: 1 } }]);
    expect(reader.mark('desk')).to.deep.equal(mark);
    await later.put('desk', [change(notes, 'a', { n: 3 })]);
  });

  it('refuses an earlier writer that had not written yet, and only for the journal that it lost', async () => {
    const earlier = await open([notes, others]);
    await open([notes]);
    expect(await refusal(earlier.put('desk', [change(notes, 'a', { n: 1 })]))).to.include({ code: 'SUPERSEDED' });
    await earlier.put('other', [change(others, 'a', { n: 1 })]);
    expect((await open()).keys(others)).to.deep.equal(['a']);
  });

  it('lets nothing of a batch in flight land after the later writer has loaded', async () => {
    const names = Array.from({ length: 40 }, (_, n) => `k${n}`);
    const all = (value) => names.map((key) => change(keys, key, value));
    for (const [turns, value] of [0, 1, 5, 25].flatMap((n) => [[n, { n }], [n]])) {
      const earlier = await open([keys]);
      await earlier.put('desk', all({ first: true }));
      const inFlight = earlier.put('desk', all(value)).catch((error) => error);
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
      const loaded = valuesOf(await open([keys]), keys);
      const result = await inFlight;
      expect(valuesOf(await open(), keys)).to.deep.equal(loaded);
      if (result instanceof Error) expect(result).to.include({ code: 'SUPERSEDED' });
      else expect(names.map((key) => loaded[key])).to.deep.equal(names.map(() => value));
    }
  });

  it('has content wherever a later commit is seen', async () => {
    const [writer, reader] = [await open([notes]), await open()];
    const history = follow(reader);
    const [one, ...more] = ['a', 'b', 'c'].map((text) => Buffer.from(text));
    expect(writer.content.put(one)).to.equal(digestOfBytes(one));
    await writer.content.putAll(more);
    const mark = await writer.put('desk', [change(notes, 'a', { n: 1 })]);
    await eventually(() => expect(history.at(-1).mark).to.deep.equal(mark));
    expect(['a', 'b', 'c'].map((text) => String(reader.content.get(digestOfBytes(text))))).to.eql(['a', 'b', 'c']);
    expect(['a', 'd'].map((text) => reader.content.has(digestOfBytes(text)))).to.deep.equal([true, false]);
    expect(reader.content.get(digestOfBytes('d'))).to.equal(undefined);
  });
}
