import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { schemaFor } from '../../../runtime/plane/store/json-schema.ts';

describe('the reference page', () => {
  it('names every field of every kind', () => {
    const page = readFileSync(new URL('../../../docs/reference/resources.md', import.meta.url), 'utf8');
    const named = new Set(
      page
        .match(/`[^`\n]+`/g)
        .join(' ')
        .match(/\w+/g),
    );
    const missing = new Set();
    const visit = (schema) => {
      for (const name of Object.keys(schema.properties ?? {})) if (!named.has(name)) missing.add(name);
      for (const below of Object.values(schema)) if (below && typeof below === 'object') visit(below);
    };
    visit(schemaFor());
    expect([...missing]).to.deep.equal([]);
  });
});
