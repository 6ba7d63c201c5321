import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { KINDS } from '../../../resources/kinds/index.ts';
import { resourceSchema } from '../../../runtime/plane/store/json-schema.ts';
import { commandsPage } from '../../reference/commands.ts';
import { fieldsBelow, fieldsPage } from '../../reference/fields.ts';

describe('the reference', () => {
  for (const [name, generate] of Object.entries({ fields: fieldsPage, commands: commandsPage })) {
    it(`shows the ${name} as they are`, () => {
      const path = new URL(`../../../docs/reference/${name}.md`, import.meta.url);
      if (process.env.UPDATE_DOCS) writeFileSync(path, generate());
      expect(readFileSync(path, 'utf8'), `${name}.md is stale: run \`npm run docs\``).to.equal(generate());
    });
  }

  it('has a sentence for every field, besides its default', () => {
    const bare = KINDS.flatMap((kind) =>
      fieldsBelow(resourceSchema(kind), kind)
        .filter(({ schema: { description = '' } }) => !/^(?!Default:)\S.*\.$/s.test(description))
        .map(({ path }) => path),
    );
    expect(bare, 'these fields need a .describe("A sentence.")').to.deep.equal([]);
  });
});
