import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { loadControllers } from '../../runtime/plane/reconcile/controllers.ts';
import { routesTable } from '../reference/routes.ts';
import { cliPath } from '../support/plane.ts';
import { read, root } from './markdown.ts';

describe('the docs', () => {
  it('show the records and machines as they are', async () => {
    const page = 'docs/internals/architecture.md';
    const controllers = await loadControllers();
    const names = (types = []) => [...new Set(types.map(({ name, title }) => (name.startsWith('resource-') ? 'resources' : title)))].join(', ');
    const rows = controllers
      .flatMap(({ name, stages }) => stages.map((stage) => ({ name, ...stage })))
      .sort((a, b) => a.writes.rank - b.writes.rank)
      .map(({ name, writes, reads, feedback }) => `| \`${writes.title}\` | ${name} | ${names(reads)} | ${names(feedback)} |`);
    const drawn = controllers.flatMap(({ stages }) => stages.flatMap(({ machine, writes }) => (machine ? [writes] : [])));
    const drawings = await Promise.all(drawn.map(({ name }) => execa(process.execPath, [cliPath, 'graph', name])));
    const diagrams = drawings.flatMap(({ stdout }) => stdout.split(/^%% /m).slice(1)).map((drawing) => {
      const [title, ...lines] = drawing.trim().split('\n');
      return `### ${title}\n\n\`\`\`mermaid\n${lines.join('\n')}\n\`\`\``;
    });
    const sections = { records: ['| record | controller | reads | feedback |', '|---|---|---|---|', ...rows].join('\n'), machines: diagrams.join('\n\n') };
    const current = read(page).replace(/<!-- (\w+) -->[^]*?<!-- \/\1 -->/g, (_, name) => `<!-- ${name} -->\n${sections[name]}\n<!-- /${name} -->`);
    if (process.env.UPDATE_DOCS) writeFileSync(join(root, page), current);
    expect(read(page), 'the page is stale: run `npm run docs`').to.equal(current);
  });

  it("show the API's routes as they are", () => {
    const page = 'docs/reference/api.md';
    const current = read(page).replace(/(?<=<!-- routes -->)[^]*(?=<!-- \/routes -->)/, () => `\n${routesTable()}\n`);
    if (process.env.UPDATE_DOCS) writeFileSync(join(root, page), current);
    expect(read(page), 'the page is stale: run `npm run docs`').to.equal(current);
  });
});
