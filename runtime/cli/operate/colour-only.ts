import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

const [ESC, CSI, ST, BEL] = ['\\u001b', '\\u009b', '\\u009c', '\\u0007'];
const controlStart = `(?:${ESC}\\[|${CSI})[0-?]{0,256}[ -/]{0,16}`;
// A title, a link or the like. One that is never closed ends with its line, so that it hides no other.
const stringStart = `(?:${ESC}[\\]PX^_]|[\\u0090\\u0098\\u009d-\\u009f])[^${ESC}${BEL}${ST}\\n]{0,4096}`;
const escapeStart = `${ESC}[ -/]{0,16}`;

const SEQUENCE = new RegExp(
  `${controlStart}[@-~]|${stringStart}(?:${ESC}\\\\|[${BEL}${ST}])?|${escapeStart}[0-~]|[^\\P{Cc}\\n\\t]`,
  'gu',
);
const UNFINISHED = new RegExp(`(?:${controlStart}|${stringStart}${ESC}?|${escapeStart})$`, 'u');
const COLOUR = new RegExp(`^${ESC}\\[[0-9;:]*m$`);
const RESET = '\u001b[0m';

/**
 * For what others wrote, on its way to a terminal: text and `colour` pass, and nothing that could move the cursor, clear
 * the screen, set the title or make the terminal answer. Its end takes the last colour back.
 */
export function colourOnly(to: NodeJS.WritableStream, colour: boolean): Writable {
  const decoder = new StringDecoder();
  let [held, coloured] = ['', false];
  const kept = (sequence: string): string => {
    if (!colour || !COLOUR.test(sequence)) return '';
    coloured = sequence !== RESET;
    return sequence;
  };
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      const text = held + decoder.write(chunk);
      held = UNFINISHED.exec(text)?.[0] ?? '';
      to.write(text.slice(0, text.length - held.length).replace(SEQUENCE, kept), () => done());
    },
    final(done) {
      to.write(coloured ? RESET : '', () => done());
    },
  });
}
