import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { requests } from '../../../../resources/records/link.ts';
import { defineRecord, documentOf } from '../../../../resources/sdk/record.ts';
import { collect } from '../../../../runtime/plane/link/collector.ts';
import { Table } from '../../../../runtime/plane/link/table.ts';
import { silentLog } from '../../../../runtime/platform/log/entry.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { scratch } from '../../../support/folder.ts';

const DAY = 86_400_000;
const type = defineRecord({ name: 'thing', rank: 1, writer: 'test' });

describe('the collector', () => {
  let folder, state, table, used, unused;
  const put = (value) => state.put(type.journal, [{ type, key: 'a', document: documentOf(type, 'a', value) }]);
  const after = (days) => collect(folder, table, Date.now() + days * DAY);
  beforeEach(async () => {
    folder = scratch();
    state = openState(folder, [type, requests]);
    table = new Table(state, requests, silentLog);
    [used, unused] = ['used', 'unused'].map((text) => state.content.put(Buffer.from(text)));
    await put({ content: { blob: used }, id: 'forge' });
  });

  it('deletes content a day after the last record stopped referring to it', async () => {
    expect(await after(0)).to.include({ files: 0 });
    await after(2);
    expect([used, unused].map(state.content.has)).to.eql([true, false]);
    await put({});
    expect(await after(2.5)).to.include({ files: 0 });
    expect(await after(3.5)).to.include({ files: 1 });
  });

  it('deletes only those old requests that no record has a use for', async () => {
    const made = { confirm: 'abc123', purge: 'forge', restore: 'mesh' };
    for (const [kind, subject] of Object.entries(made)) await table.commit(kind, { kind, subject, at: Date.now() });
    expect(await after(29)).to.include({ requests: 0 });
    await after(31);
    await table.saved();
    expect(state.keys(requests)).to.eql(['purge', 'restore']);
  });

  it('deletes nothing while a record cannot be read', async () => {
    writeFileSync(join(folder, 'records/thing/a.json'), '{"form');
    await after(2);
    expect([used, unused].map(state.content.has)).to.eql([true, true]);
  });
});
