import { truncateSync } from 'node:fs';
import { join } from 'node:path';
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

  const follow = () => {
    following?.stop();
    heard = [];
    following = followFiles(folder)([profiles], ({ changes, lost = [] }) =>
      heard.push(...lost.map(() => 'any'), ...changes.map(({ key, deleted }) => `${deleted ? '-' : '+'}${key}`)),
    );
  };

  beforeEach(() => {
    folder = scratch();
    follow();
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

  it('tells of a file that is damaged in place, and takes no commit for that', async () => {
    const writer = openState(folder, [profiles]);
    await put(writer, 'ace', { connected: true });
    follow();
    heard.length = 0;
    await put(writer, 'ace', { connected: false });
    await eventually(() => expect(heard).to.eql(['+ace']));
    truncateSync(join(folder, 'records/profile/ace.json'), 10);
    await eventually(() => expect(heard).to.eql(['+ace', 'any']));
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
