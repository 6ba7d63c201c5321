import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { LIMITS } from '../../resources/parse/limits.ts';
import { scratch } from '../support/folder.ts';
import { assigned, moduleOf, twoNodes } from '../support/modules.ts';
import { cliPath } from '../support/plane.ts';

/** Processor time, which a busy machine does not stretch, and the memory that the kernel lets it write to. */
const CAPS = { seconds: 20, mebibytes: 512 };
const GIB = 2 ** 30;

const template = (name, text) => ({ ...moduleOf(name, {}, { [`files/${name}.liquid`]: text }), ...assigned(name) });
const doubling = [...'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN'].map((name, at, names) =>
  at === 0 ? 'a: &a [1]\n' : `${name}: &${name} [*${names[at - 1]}, *${names[at - 1]}]\n`,
);
const loop = (depth, body) =>
  `{% assign all = (1..2000) %}${'{% for i in all %}'.repeat(depth)}${body}${'{% endfor %}'.repeat(depth)}`;

const cases = [
  ['a file of 8 GiB', 'huge.yaml', '4 MiB', { 'huge.yaml': '' }],
  ['a million brackets', 'brackets.yaml', '64 deep', { 'brackets.yaml': '['.repeat(1_000_000) }],
  ['a million nested list items', 'dashes.yaml', '64 deep', { 'dashes.yaml': '- '.repeat(1_000_000) }],
  ['aliases that double forty times', 'doubling.yaml', '20000 values', { 'doubling.yaml': doubling.join('') }],
  ['too many aliases', 'aliases.yaml', '1000 aliases', { 'aliases.yaml': `a: &a 1\nb: [${'*a,'.repeat(5000)}]` }],
  ['a list of a million values', 'list.yaml', '20000 values', { 'list.yaml': `a: [${'1,'.repeat(1_000_000)}]` }],
  ['a million documents', 'documents.yaml', '20000 documents', { 'documents.yaml': '---\n'.repeat(1_000_000) }],
  ['a module of 8 GiB', 'modules/heavy', '128 MiB', moduleOf('heavy', {}, { 'files/huge': '' })],
  ['a long template', 'long.liquid', '1 MiB', template('long', '{{ 1 }}'.repeat(LIMITS.templateBytes / 4))],
  ['a template that never ends', 'slow.liquid', '2 s', template('slow', loop(4, ''))],
  ['a template that writes gigabytes', 'loud.liquid', '4 MiB', template('loud', loop(2, 'x'.repeat(100_000)))],
  ['a template with a vast range', 'range.liquid', '16 MiB', template('range', '{{ (1..999999999) | size }}')],
  [
    'a template that doubles a text',
    'double.liquid',
    'MiB',
    template(
      'double',
      `{% assign s = 'x' %}${'{% capture s %}{{ s }}{{ s }}{% endcapture %}'.repeat(28)}{{ s | upcase }}`,
    ),
  ],
];

describe('with its memory and time capped, `mesh validate` refuses by name', function () {
  this.timeout(240_000);
  let lines;

  before(async () => {
    const store = scratch(Object.assign({}, twoNodes, ...cases.map(([, , , files]) => files)));
    for (const sparse of ['huge.yaml', 'modules/heavy/files/huge']) truncateSync(join(store, sparse), 8 * GIB);
    const capped = `ulimit -t ${CAPS.seconds} && ulimit -d ${CAPS.mebibytes * 1024} && exec "$@"`;
    const { stdout, stderr, exitCode } = await execa(
      'sh',
      ['-c', capped, 'sh', process.execPath, cliPath, 'validate', store],
      {
        reject: false,
        env: { XDG_STATE_HOME: scratch() },
      },
    );
    expect(exitCode, stderr).to.equal(1);
    lines = stdout.split('\n');
  });

  for (const [what, file, limit] of cases) {
    it(what, () => expect(lines.filter((line) => line.includes(file)).join('\n')).to.include(limit));
  }
});
