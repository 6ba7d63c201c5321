import { expect } from 'chai';
import sinon from 'sinon';
import { reports } from '../../../../resources/records/link.ts';
import { Table } from '../../../../runtime/plane/link/table.ts';
import { silentLog } from '../../../../runtime/platform/log/entry.ts';
import { memoryState } from '../../../../runtime/plane/state/memory.ts';
import { rejection } from '../../../support/rejection.ts';

describe("a table of the link's records", () => {
  const report = (serial) => ({ serial, shapes: {} });
  let state, table;
  beforeEach(() => {
    state = memoryState();
    table = new Table(state, reports, silentLog);
  });

  it('writes a thousand changes as one batch, and equal values not at all', async () => {
    const put = sinon.spy(state, 'put');
    for (let round = 0; round < 2; round++) {
      for (let i = 0; i < 1000; i++) table.set(`node-${i}`, report(1));
      await table.saved();
    }
    expect(put.args.map(([, changes]) => changes.length)).to.eql([1000]);
  });

  it('takes back a commit that the disk refused, and saves the rest once it can', async () => {
    const full = sinon.stub(state, 'put').rejects(new Error('ENOSPC'));
    table.set('ace', report(1));
    expect((await rejection(table.commit('hub', report(2)))).message).to.equal('ENOSPC');
    expect(table.get('hub')).to.equal(undefined);
    full.restore();
    await table.saved();
    expect(state.keys(reports)).to.eql(['ace']);
  });
});
