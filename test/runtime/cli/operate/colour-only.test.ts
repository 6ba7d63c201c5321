import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { colourOnly } from '../../../../runtime/cli/operate/colour-only.ts';

function shown(written: string, { pieceBytes = Infinity, colour = true } = {}) {
  const terminal = new PassThrough();
  const stream = colourOnly(terminal, colour);
  const bytes = Buffer.from(written);
  for (let at = 0; at < bytes.length; at += pieceBytes) stream.write(bytes.subarray(at, at + pieceBytes));
  stream.end(() => terminal.end());
  return text(terminal);
}

describe('a log on a terminal', () => {
  const cases = {
    'text in any script, with tabs': ['naïve\t日本 🙂\n', 'naïve\t日本 🙂\n'],
    colours: ['\x1b[1;38:5:9mred\x1b[0m\n', '\x1b[1;38:5:9mred\x1b[0m\n'],
    'a colour that is never taken back': ['\x1b[8mhidden', '\x1b[8mhidden\x1b[0m'],
    'a cleared screen and a moved cursor': ['a\x1b[2J\x1b[1;1H\x1b[?1049h\x1bc\x1b(0b', 'ab'],
    'a title, the clipboard and a link': ['a\x1b]0;t\x07\x1b]52;c;eA==\x1b\\\x1b]8;;x\u009cb', 'ab'],
    'a title that is never closed': ['a\x1b]0;t\nb\n', 'a\nb\n'],
    'questions to the terminal': ['a\x1b[6n\x1bP$qm\x1b\\\x05b', 'ab'],
    'a keyboard mode that ends as a colour does': ['a\x1b[>4;2mb', 'ab'],
    'eight-bit sequences': ['a\u009b2J\u009d0;t\x07b', 'ab'],
    'ways to write over a line': ['true\rlie\b\x7f\r\n', 'truelie\n'],
    'a sequence that another interrupts': ['a\x1b\x1b[2J[2J', 'a[2J'],
    'half a sequence at the end': ['a\x1b[3', 'a'],
  };
  for (const [name, [written, expected]] of Object.entries(cases)) {
    it(`is safe with ${name}, wherever it is split`, async () => {
      for (const pieceBytes of [1, 2, 3, Infinity]) expect(await shown(written, { pieceBytes })).to.equal(expected);
    });
  }

  it('has no colour where none is wanted', async () => {
    expect(await shown('\x1b[31mred', { colour: false })).to.equal('red');
  });
});
