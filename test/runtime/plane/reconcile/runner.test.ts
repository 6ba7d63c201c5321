import { expect } from 'chai';
import sinon from 'sinon';
import { ready, readyOf } from '../../../../resources/sdk/conditions.ts';
import { deliveries } from '../../../../resources/records/declaration.ts';
import { defineRecord, documentOf } from '../../../../resources/sdk/record.ts';
import { defineIndex, sameKey } from '../../../../resources/sdk/stage.ts';
import { StageRunner } from '../../../../runtime/plane/reconcile/runner.ts';
import { memoryState } from '../../../../runtime/plane/state/memory.ts';

const inputs = defineRecord({ name: 'input', rank: 0, writer: 'test' });
const middles = defineRecord({ name: 'middle', rank: 1, writer: 'test' });
const outputs = defineRecord({ name: 'output', rank: 2, writer: 'test' });
const directory = (path) => ({ id: `directory:${path}`, type: 'directory', path });

function rig() {
  const state = memoryState();
  const clock = { now: 1000 };
  return {
    state,
    clock,
    put: (values, type = inputs) =>
      state.put(
        type.journal,
        Object.entries(values).map(([key, value]) => ({ type, key, document: value && documentOf(type, key, value) })),
      ),
    run: (stage) =>
      new StageRunner(
        { writes: outputs, reads: [inputs], sources: [sameKey(inputs)], ...stage },
        { state, tools: {}, now: () => clock.now },
      ),
  };
}

const copy = (key, { view }) => (view.get(inputs, key) ? { value: view.get(inputs, key) } : 'gone');

describe('the controller harness', () => {
  it('visits only the keys whose inputs changed, and writes nothing when nothing did', async () => {
    const { state, put, run } = rig();
    const byColour = defineIndex(inputs, ({ colour }) => [colour]);
    const reconcile = sinon.spy((key, { view }) => ({
      value: view.find(byColour, view.get(inputs, key).colour).length,
    }));
    const runner = run({ reconcile });
    await put({ a: { colour: 'red' }, b: { colour: 'red' }, c: { colour: 'blue' }, d: { colour: 'green' } });
    await runner.pass();
    reconcile.resetHistory();
    await put({ b: { colour: 'blue' } });
    await runner.pass();
    expect(reconcile.args.map(([key]) => key)).to.deep.equal(['a', 'b', 'c']);
    expect(state.list(outputs).map(({ value }) => value)).to.deep.equal([1, 2, 2, 1]);
    runner.resync();
    expect(await runner.pass()).to.equal(false);
  });

  it('derives once for all keys, and disturbs them only when the result differs', async () => {
    const { put, run } = rig();
    const largest = sinon.spy((view) => Math.max(...view.list(inputs).map(({ value }) => value.n)));
    const runner = run({ reconcile: (_key, { view }) => ({ value: view.derive(largest) }) });
    await put({ a: { n: 1 }, b: { n: 9 } });
    await runner.pass();
    await put({ a: { n: 2 } });
    await runner.pass();
    expect([largest.callCount, runner.visits]).to.deep.equal([2, 2]);
    await put({ a: { n: 10 } });
    await runner.pass();
    expect([largest.callCount, runner.visits]).to.deep.equal([3, 4]);
  });

  it('disturbs the reader of one entry of a map only when that entry changes, comes or goes', async () => {
    const { state, put, run } = rig();
    const runner = run({
      reads: [inputs, middles],
      reconcile: (key, { view }) => ({ value: view.member(middles, 'all', 'sizes', key) ?? 'none' }),
    });
    await put({ a: {}, b: {}, constructor: {} });
    const after = async (value) => {
      const { visits } = runner;
      await put({ all: value }, middles);
      await runner.pass();
      return [runner.visits - visits, ...state.list(outputs).map((it) => it.value)];
    };
    expect(await after({ sizes: { a: 1 } })).to.deep.equal([3, 1, 'none', 'none']);
    expect(await after({ sizes: { a: 1, b: 2, other: 3 } })).to.deep.equal([1, 1, 2, 'none']);
    expect(await after({ sizes: { a: 4, b: 2 } })).to.deep.equal([1, 4, 2, 'none']);
    expect(await after(undefined)).to.deep.equal([2, 'none', 'none', 'none']);
  });

  it('takes an edit in the middle of a resync, and still reaches every key', async () => {
    const { state, put, run } = rig();
    const runner = run({ reconcile: copy });
    await put(Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`k${n}`, { n }])));
    await runner.pass();
    await put({ k98: undefined }, outputs);
    runner.resync();
    await put({ k99: { n: -1 } });
    await runner.pass();
    expect([state.get(outputs, 'k99').value.n, state.get(outputs, 'k98')]).to.deep.equal([-1, undefined]);
    while (runner.queued > 0) await runner.pass();
    expect(state.get(outputs, 'k98').value).to.deep.equal({ n: 98 });
  });

  it('never shows a stage half of an edit', async () => {
    const { put, run } = rig();
    const middle = run({ writes: middles, reconcile: copy });
    const seen = [];
    const last = run({
      reads: [inputs, middles],
      reconcile: (key, { view }) => (seen.push([view.get(inputs, key).n, view.get(middles, key)?.n]), {}),
    });
    for (const n of [1, 2]) {
      await put({ a: { n } });
      await last.pass();
      await middle.pass();
      await last.pass();
    }
    expect(seen).to.deep.equal([
      [1, 1],
      [2, 2],
    ]);
  });

  it('refuses reads that a stage does not declare', async () => {
    const { state, put, run } = rig();
    expect(() => run({ writes: middles, reads: [inputs, outputs] })).to.throw('not of a lower rank');
    const runner = run({ reconcile: (key, { view }) => ({ value: view.get(middles, key) }) });
    await put({ a: {} });
    await runner.pass();
    expect(readyOf(state.get(outputs, 'a').conditions).message).to.include('does not declare that it reads them');
  });

  it('refuses shapes from a stage whose record does not say that it declares any', async () => {
    const { state, put, run } = rig();
    const runner = run({ reconcile: () => ({ value: 1, shapes: { ace: [directory('/a')] } }) });
    await put({ a: {} });
    await runner.pass();
    expect(state.get(outputs, 'a').operations).to.equal(undefined);
    expect(readyOf(state.get(outputs, 'a').conditions).message).to.include('the output record lacks `declaresShapes`');
  });

  it('holds shapes through an error, and keeps a removal standing until it is confirmed', async () => {
    const { state, put, run } = rig();
    const stage = {
      writes: { ...outputs, declaresShapes: true },
      reconcile(key, { view }) {
        const input = view.get(inputs, key);
        if (input?.broken) throw new Error('broken');
        return input ? { value: 1, shapes: { ace: [directory('/a')] }, conditions: [ready('Fine', 'fine')] } : 'gone';
      },
    };
    const operations = () => state.get(outputs, 'a')?.operations.map(({ op }) => op);
    const first = run(stage);
    for (const input of [{}, { broken: true }]) {
      await put({ a: input });
      await first.pass();
      expect(operations()).to.deep.equal(['ensure']);
    }
    await put({ a: undefined });
    await first.pass();
    first.stop();
    const second = run(stage);
    await put({ ace: { settled: ['an earlier token'], conflicts: [] } }, deliveries);
    await second.pass();
    expect(operations()).to.deep.equal(['remove']);
    await put({ ace: { settled: [state.get(outputs, 'a').operations[0].token], conflicts: [] } }, deliveries);
    await second.pass();
    expect(operations()).to.equal(undefined);
  });

  it('holds what reads a damaged record, and does not take it for deleted', async () => {
    const { state, put, run } = rig();
    const runner = run({ reconcile: copy });
    await put({ a: { n: 1 } });
    await runner.pass();
    await state.put('input', [
      { type: inputs, key: 'a', document: { format: 1, type: 'input', key: 'a', damaged: 'cut short' } },
    ]);
    await runner.pass();
    expect(state.get(outputs, 'a').value).to.deep.equal({ n: 1 });
    expect(readyOf(state.get(outputs, 'a').conditions).message).to.include('cut short');
  });

  it('commits again what a full disk refused', async () => {
    const { state, put, run } = rig();
    const runner = run({ reconcile: copy });
    await put({ a: { n: 1 } });
    const full = sinon.stub(state, 'put').rejects(new Error('ENOSPC'));
    expect(await runner.pass().catch((error) => error.message)).to.equal('ENOSPC');
    full.restore();
    await runner.pass();
    expect(state.get(outputs, 'a').value).to.deep.equal({ n: 1 });
  });

  it('visits a key again at the time that it asked for', async () => {
    const { state, clock, put, run } = rig();
    const runner = run({
      reconcile: (_key, { now }) => (now < 5000 ? { value: 'early', wakeAt: 5000 } : { value: 'due' }),
    });
    await put({ a: {} });
    await runner.pass();
    expect(runner.nextAlarm).to.equal(5000);
    clock.now = 5000;
    await runner.pass();
    expect(state.get(outputs, 'a').value).to.equal('due');
  });
});
