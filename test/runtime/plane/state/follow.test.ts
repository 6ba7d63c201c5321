import { expect } from 'chai';
import { profiles } from '../../../../resources/records/link.ts';
import { documentOf } from '../../../../resources/sdk/record.ts';
import { followFiles } from '../../../../runtime/plane/state/follow.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { eventually } from '../../../support/eventually.ts';
import { scratch } from '../../../support/folder.ts';

describe('following which records change', () => {
  let folder, following, heard;
  const put = (writer, key, value) =>
    writer.put(profiles.journal, [{ type: profiles, key, document: value && documentOf(profiles, key, value) }]);

  beforeEach(() => {
    [folder, heard] = [scratch(), []];
    following = followFiles(folder)([profiles], ({ changes, lost = [] }) =>
      heard.push(...lost.map(() => 'any'), ...changes.map(({ key, deleted }) => `${deleted ? '-' : '+'}${key}`)),
    );
  });
  afterEach(() => following.stop());

  it('tells of each commit when it is asked, and also unasked', async () => {
    const writer = openState(folder, [profiles]);
    await put(writer, 'ace', { connected: true });
    following.catchUp();
    heard.length = 0;
    await put(writer, 'bee', { connected: true });
    following.catchUp();
    expect(heard).to.eql(['+bee']);
    await put(writer, 'ace', undefined);
    await eventually(() => expect(heard).to.eql(['+bee', '-ace']));
  });

  it('misses no change when another writer takes over', async () => {
    await put(openState(folder, [profiles]), 'ace', { connected: true });
    following.catchUp();
    heard.length = 0;
    await put(openState(folder, [profiles]), 'ace', { connected: false });
    following.catchUp();
    expect(heard.join()).to.match(/any|\+ace/);
  });
});
