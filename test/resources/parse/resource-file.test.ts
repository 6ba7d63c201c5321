import { expect } from 'chai';
import fc from 'fast-check';
import { LIMITS } from '../../../resources/parse/limits.ts';
import { formatProblem } from '../../../resources/parse/problem.ts';
import { parseResourceFile } from '../../../resources/parse/resource-file.ts';
import { node, together } from '../../runtime/plane/store/samples.ts';

const parse = (text) => parseResourceFile('web.yaml', Buffer.from(text));
const said = (text) => parse(text).problems.map(formatProblem).join('\n');
const assignment = (more = '') =>
  `apiVersion: mesh/v1\nkind: Assignment\nmetadata:\n  name: web\nspec:\n  module: web\n  node: ace\n${more}`;

describe('a resource file', () => {
  const plain = assignment('  env:\n    GREETING: héllo 世界\n    TEXT: |\n      one\n      two\n');
  const saved = {
    'a byte order mark': `\ufeff${plain}`,
    'CRLF line endings': plain.replaceAll('\n', '\r\n'),
    'UTF-16': Buffer.from(`\ufeff${plain}`, 'utf16le'),
    'big-endian UTF-16 with no mark': Buffer.from(plain, 'utf16le').swap16(),
    'empty documents and comments': `# about\n---\n---\n${plain}---\n# nothing\n...\n`,
    'tab-indented JSON': JSON.stringify(
      { apiVersion: 'mesh/v1', kind: 'Assignment', metadata: { name: 'web' }, spec: parse(plain).resources[0].written },
      null,
      '\t',
    ),
  };
  for (const [how, bytes] of Object.entries(saved)) {
    it(`reads the same when saved with ${how}`, () => {
      expect(said(bytes)).to.equal('');
      expect(parse(bytes).resources[0].spec.env).to.deep.equal({ GREETING: 'héllo 世界', TEXT: 'one\ntwo\n' });
    });
  }

  it('keeps values as they were typed', () => {
    const typed = [
      '1.10',
      '0644',
      'no',
      '22:22',
      '1e3',
      '0x1F',
      'True',
      '12345678901234567890',
      '2024-01-02',
      '.inf',
      '-0',
      '8080',
      'false',
    ];
    const { resources } = parse(assignment(`  env:\n${typed.map((value, at) => `    V${at}: ${value}\n`).join('')}`));
    expect(Object.values(resources[0].spec.env)).to.deep.equal(typed);
  });

  it('follows anchors and merges, with the nearest value winning', () => {
    const text = `x-a: &a {A: 1, B: 1}\nx-b: &b {B: 2, C: 2}\n${assignment('  env:\n    C: 3\n    <<: [*a, *b]\n')}`;
    expect(parse(text).resources[0].spec.env).to.deep.equal({ A: '1', B: '1', C: '3' });
  });

  it('knows where each field is', () => {
    expect(parse(assignment('  holds: [a, b]\n')).resources[0].positions).to.deep.include({
      '': [1, 1],
      'spec.holds.1': [8, 14],
    });
  });

  const mistakes = [
    ['a misspelt key', assignment('  selction: gpu'), /^web.yaml:8:3 .*"selction"\n.*Did you mean "selection"\?$/],
    ['a key in the wrong case', assignment('  Team: a'), /:8:3 .*\n.*"team"\? Case matters/],
    ['a misspelt choice', assignment('  endpoints: {web: {reach: pubilc}}'), /:8:28 .*\n.*Did you mean "public"/],
    ['a misspelt source', assignment('  env: {A: {secrt: a}}'), /:8:13 .*\n.*Did you mean "secret"/],
    ['a tab', assignment('\tteam: a'), /:8:1 .* tab/],
    ['smart quotes', assignment('  env: {A: “hello”}'), /:8:12 .*smart quotes/],
    ['a non-breaking space', assignment('\u00a0\u00a0team: a'), /:8:1 .*non-breaking/],
    [
      'a merge conflict',
      assignment('<<<<<<< HEAD\n  team: a\n=======\n  team: b\n>>>>>>> other\n'),
      /:8:1 a merge conflict/,
    ],
    ['an open quote', assignment('  team: "a\n  suspend: true\n'), /:8:9 .*closing/],
    ['a key written twice', assignment('  node: bee'), /:8:3 "node" is written twice/],
    ['a forgotten ---', assignment() + assignment(), /:8:1 .*\n.*---/],
    ['a variable with no value', assignment('  env:\n    A:\n'), /:9:5 spec.env.A has no value/],
    ['a value that YAML takes for a tag', assignment('  env:\n    A: !secret\n'), /:9:\d+ !secret .*\n.*Quote/],
    ['a template without quotes', assignment('  env:\n    A: {{ node.name }}\n'), /:9:\d+ .*\n.*template/],
    ['a broken template', assignment('  env: {A: {template: "{% if"}}'), /:8:23 .*Liquid/],
    ['an older encoding', Buffer.from(assignment('  env: {A: café}'), 'latin1'), /:8:15 .*\n.*UTF-8/],
    ['a newer format', assignment().replace('v1', 'v2'), /:1:13 mesh\/v2 is newer/],
    ['a Compose file', 'services: {web: {image: nginx}}', /mesh import compose/],
    ["a seat in the mesh's own range", node('mesh-mine').replace('Node', 'Seat'), /:3:18 .*mesh's own/],
    [
      'a mistake in an inline module',
      assignment().replace('module: web', 'module: {endpoints: {a: {container: x, port: 1}}}'),
      /:6:39 .*"x" is not a container/,
    ],
  ];
  for (const [what, text, expected] of mistakes) {
    it(`names the place and the cause of ${what}`, () => {
      expect(said(text)).to.match(expected);
      expect(parse(text).problems).to.have.length(1);
      expect(parse(text).resources).to.deep.equal([]);
    });
  }

  it('loses only the broken document, and tells which resource that was', () => {
    for (const broken of ['{endpoint: [', '{endpoint: "a}', '{endpont: a}', ']']) {
      const { resources, problems } = parse(together(node('ace'), node('bee', broken), node('cat')));
      expect(
        resources.map(({ name }) => name),
        broken,
      ).to.deep.equal(['ace', 'cat']);
      expect(problems[0].resources).to.deep.equal([{ kind: 'Node', name: 'bee' }]);
    }
  });

  it('names the limit that a file is past', () => {
    const doubling = [...'bcdefghijklmnopqrstuvwxyz'].map(
      (name, at) => `${name}: &${name} [${`*${String.fromCharCode(97 + at)},`.repeat(2)}]\n`,
    );
    expect(said(`a: &a [1]\n${doubling.join('')}`)).to.include(`more than ${LIMITS.values} values`);
    expect(said(`a: &a 1\nb: [${'*a,'.repeat(LIMITS.aliases + 1)}]`)).to.include(`more than ${LIMITS.aliases} aliases`);
    expect(said(`a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(200)}]`)).to.include('8 MiB');
    expect(said('a: &a [*a]')).to.include('inside its own anchor');
    expect(said('['.repeat(1_000_000))).to.include(`more than ${LIMITS.nesting} deep`);
    expect(said('#'.repeat(LIMITS.fileBytes + 1))).to.include('4 MiB');
  });

  it('gives a resource or a placed problem, and never throws, whatever is typed into it', () => {
    const junk = fc.string({
      unit: fc.constantFrom(...'\n\t :-[]{}&*!|>\'"%@#,?a1', '---', '<<', '__proto__', 'constructor'),
      maxLength: 6,
    });
    const property = fc.property(fc.nat(plain.length), fc.nat(5), junk, (at, cut, typed) => {
      const { resources, problems } = parse(plain.slice(0, at) + typed + plain.slice(at + cut));
      expect(resources.length + problems.length).to.be.above(0);
      for (const { line, column, fix } of problems) expect(line >= 1 && column >= 1 && fix !== '').to.equal(true);
    });
    fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 300) });
  });
});
