import { expect } from 'chai';
import { nodesFile, systemFile } from '../../runtime/plane/store/starter.ts';
import { validateStore } from '../../runtime/plane/store/validate.ts';
import { scratch } from '../support/folder.ts';
import { blocks, read } from './markdown.ts';

describe('the tutorial', () => {
  it('leaves a valid store when its app is published, which no lab machine can try', async () => {
    const [db, feeds, domain, reach] = blocks(read('docs/tutorial.md'), 'yaml');
    const nodes = nodesFile({ name: 'mesh', key: '', node: { name: 'hub', endpoint: '203.0.113.10' } });
    const files = { 'system.yaml': systemFile(() => false), 'db.yaml': db, 'feeds.yaml': feeds + reach };
    const problemsWith = async (nodes) => (await validateStore(scratch({ ...files, 'nodes.yaml': nodes }))).problems;
    expect(await problemsWith(nodes + domain)).to.eql([]);
    expect(await problemsWith(nodes), 'without the domain').not.to.eql([]);
  });
});
