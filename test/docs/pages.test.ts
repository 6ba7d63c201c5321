import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'chai';
import manifest from '../../package.json' with { type: 'json' };
import { parseResourceFile } from '../../resources/parse/resource-file.ts';
import { createProgram } from '../../runtime/cli/program.ts';
import { loadStore } from '../../runtime/plane/store/load.ts';
import { scratch } from '../support/folder.ts';
import { blocks, codeSpans, leadsSomewhere, linksIn, manual, read, root } from './markdown.ts';

const program = createProgram();

describe('the pages of the manual', () => {
  for (const page of ['README.md', 'fixtures/homelab/README.md', ...manual]) {
    it(`${page} has valid resources, and its commands, links and paths exist`, () => {
      expect(mistakesIn(page, read(page))).to.deep.equal([]);
    });
  }

  it('are all listed in the index', () => {
    const listed = [...linksIn(read('docs/README.md')), 'README.md'];
    expect(manual.filter((page) => !listed.includes(relative('docs', page)))).to.deep.equal([]);
  });

  for (const [what, text] of Object.entries({
    'a missing page': '[a](docs/nowhere.md)',
    'a missing heading': '[a](docs/glossary.md#nothing)',
    'a missing heading on the same page': '[a](#nothing)',
    'an unknown command': '`mesh frobnicate`',
    'an unknown subcommand': '`mesh secret\nburn NAME`',
    'an unknown option': '```sh\nx=$(sudo mesh wait --soon)\n```',
    'an unknown script': '`npm run deploy`',
    'a missing source file': '`runtime/nothing.ts`',
    'an invalid resource': '```yaml\napiVersion: mesh/v1\nkind: Node\nmetadata: {name: a}\nspec: {colour: red}\n```',
  })) {
    it(`would be caught with ${what}`, () => {
      expect(mistakesIn('README.md', text)).to.have.length(1);
    });
  }
});

function mistakesIn(page: string, text: string): string[] {
  // That page shows how to add a kind, so it has resources and files that the product lacks. Its own test builds them.
  const ofToday = page === 'docs/extending.md' ? '' : text;
  const typed = [...codeSpans(text), ...blocks(text, 'sh|console').flatMap((block) => block.split('\n'))];
  const scripts = typed.flatMap((line) => /\bnpm run (?:-s )?([\w:-]+)/.exec(line)?.[1] ?? []);
  return [
    ...blocks(ofToday, 'yaml').flatMap(problemsOf),
    ...linksIn(text).filter((link) => !leadsSomewhere(page, link)),
    ...typed.flatMap(commandsIn).filter((command) => !isCommand(command)),
    ...scripts.filter((script) => !(script in manifest.scripts)),
    ...codeSpans(ofToday).filter((span) => isSourcePath(span) && !existsSync(join(root, span))),
  ];
}

/** A Module is judged as its folder would be, but for the files that the page does not show. */
function problemsOf(example: string): string[] {
  const isFragment = !/^(apiVersion|kind):/m.test(example);
  if (isFragment) return [];
  const documents = example.split(/^---\n/m);
  const modules = documents.filter((document) => /^kind: Module$/m.test(document));
  const others = documents.filter((document) => !modules.includes(document)).join('---\n');
  const inFolders = modules.flatMap((module) => loadStore(scratch({ 'example/module.yaml': module })).problems);
  const problems = [...(others ? parseResourceFile('example.yaml', Buffer.from(others)).problems : []), ...inFolders];
  return problems.map(({ message }) => message);
}

function commandsIn(line: string): string[] {
  return [...line.matchAll(/(?:^|\$ |sudo |\| |&& |\()mesh ([^#|;&)]+)/g)].map(([, rest]) => rest!.split(' -- ')[0]!);
}

function isCommand(line: string): boolean {
  const words = line.trim().split(/\s+/);
  let command = program;
  for (const word of words) {
    if (command.commands.length === 0 || !/^[a-z][a-z-]*$/.test(word) || word === 'help') break;
    const named = command.commands.find((each) => each.name() === word);
    if (!named) return false;
    command = named;
  }
  const known = ['--help', '--version', ...command.options.flatMap(({ long, short }) => [long, short])];
  return words.flatMap((word) => /^\[?(--?[a-z][a-z-]*)/.exec(word)?.[1] ?? []).every((flag) => known.includes(flag));
}

/** Not one with a placeholder in capitals, or a pattern. */
function isSourcePath(span: string): boolean {
  return /^(appliers|controllers|docs|fixtures|resources|runtime|test)\/[a-z0-9./-]*$/.test(span);
}
