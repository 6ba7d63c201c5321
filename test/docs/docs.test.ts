import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { parseResourceFile } from '../../resources/parse/resource-file.ts';
import { createProgram } from '../../runtime/cli/program.ts';
import { loadControllers } from '../../runtime/plane/reconcile/controllers.ts';
import { cliPath } from '../support/plane.ts';
import { loadStore } from '../../runtime/plane/store/load.ts';
import { scratch } from '../support/folder.ts';

const root = join(import.meta.dirname, '../..');
const pages = ['README.md', ...readdirSync(join(root, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(root, page), 'utf8');
const blocks = (text, language) => [...text.matchAll(new RegExp(`^\`\`\`(?:${language})\\n([^]*?)^\`\`\``, 'gm'))].map(([, body]) => body);

describe('the docs', () => {
  for (const page of pages) {
    it(`${page} has valid resources, real commands and links that lead somewhere`, () => {
      const text = read(page);
      expect(blocks(text, 'yaml').flatMap(problemsOf)).to.deep.equal([]);
      expect(commandsIn(text).filter((words) => !isCommand(words))).to.deep.equal([]);
      const links = [...text.matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)].map(([, path]) => path);
      expect(links.filter((path) => !existsSync(join(root, dirname(page), path)))).to.deep.equal([]);
    });
  }

  it('are all listed in the README', () => {
    expect(pages.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).to.deep.equal([]);
  });

  it('show the records and machines as they are', async () => {
    const page = 'docs/internals/architecture.md';
    const controllers = await loadControllers();
    const names = (types = []) => [...new Set(types.map(({ name }) => name.replace(/^resource-.*/, 'resources')))].join(', ');
    const rows = controllers
      .flatMap(({ name, stages }) => stages.map((stage) => ({ name, ...stage })))
      .sort((a, b) => a.writes.rank - b.writes.rank)
      .map(({ name, writes, reads, feedback }) => `| \`${writes.name}\` | ${name} | ${names(reads)} | ${names(feedback)} |`);
    const drawn = controllers.flatMap(({ stages }) => stages.flatMap(({ machine, writes }) => (machine ? [writes] : [])));
    const drawings = await Promise.all(drawn.map(({ name }) => execa(process.execPath, [cliPath, 'graph', name])));
    const diagrams = drawings.flatMap(({ stdout }) => stdout.split(/^%% /m).slice(1)).map((drawing) => {
      const [title, ...lines] = drawing.trim().split('\n');
      return `### ${title}\n\n\`\`\`mermaid\n${lines.join('\n')}\n\`\`\``;
    });
    const sections = { records: ['| record | controller | reads | feedback |', '|---|---|---|---|', ...rows].join('\n'), machines: diagrams.join('\n\n') };
    const current = read(page).replace(/<!-- (\w+) -->[^]*?<!-- \/\1 -->/g, (_, name) => `<!-- ${name} -->\n${sections[name]}\n<!-- /${name} -->`);
    if (process.env.UPDATE_DOCS) writeFileSync(join(root, page), current);
    expect(read(page), 'run this test with UPDATE_DOCS=1 to redraw the page').to.equal(current);
  });
});

/** A Module is judged as its folder would be, but for the files that the page does not show. */
function problemsOf(example) {
  const documents = example.split(/^---\n/m);
  const modules = documents.filter((document) => /^kind: Module$/m.test(document));
  const others = documents.filter((document) => !modules.includes(document)).join('---\n');
  const inFolders = modules.flatMap((module) => loadStore(scratch({ 'example/module.yaml': module })).problems);
  const problems = [...(others ? parseResourceFile('example.yaml', Buffer.from(others)).problems : []), ...inFolders];
  return problems.map(({ message }) => message);
}

function commandsIn(text) {
  const inline = [...text.replace(/^```[^]*?^```/gm, '').matchAll(/`(mesh [^`]+)`/g)].map(([, command]) => command);
  const typed = blocks(text, 'sh|console').flatMap((block) => [...block.matchAll(/(?:^|\$ |sudo |\| )(mesh [^\n#|;&]+)/gm)].map(([, command]) => command));
  return [...inline, ...typed].map((command) => command.split(' -- ')[0].trim().split(/\s+/).slice(1));
}

function isCommand(words) {
  let command = createProgram();
  for (const word of words) command = command.commands.find((it) => it.name() === word) ?? command;
  const known = ['--help', '--version', ...command.options.flatMap(({ long, short }) => [long, short])];
  const flags = words.flatMap((word) => /^\[?(--?[a-z][a-z-]*)/.exec(word)?.[1] ?? []);
  return (command.parent !== null || !/^[a-z]+$/.test(words[0])) && flags.every((flag) => known.includes(flag));
}
