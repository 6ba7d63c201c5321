import { join } from 'node:path';
import { expect } from 'chai';
import { validateStore } from '../../runtime/plane/store/validate.ts';

describe('the home lab store', () => {
  it('validates, in a clone that lacks the key to its Secrets', async () => {
    const { resources, problems } = await validateStore(join(import.meta.dirname, '../../fixtures/homelab'));
    expect(problems).to.eql([]);
    expect(resources).to.equal(20);
  });
});
