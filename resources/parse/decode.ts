import { type Problem, startOf } from './problem.ts';

/** The text of a file in UTF-8 or UTF-16, without its byte order mark. */
export function decode(file: string, bytes: Uint8Array): string | Problem {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const order = utf16Order(buffer);
  let text: string;
  if (order) {
    const whole = Buffer.from(buffer.subarray(0, buffer.length & ~1));
    text = (order === 'big' ? whole.swap16() : whole).toString('utf16le');
  } else {
    text = buffer.toString('utf8');
    if (text.includes('\ufffd') && !Buffer.from(text).equals(buffer)) {
      return {
        ...placeOf(file, text, text.indexOf('\ufffd')),
        message: 'this character is not UTF-8: the file is in an older encoding, such as Windows-1252, or is cut short',
        fix: 'Save it again as UTF-8.',
      };
    }
  }
  if (!text.includes('\0')) return text.replace(/^\ufeff+/, '');
  return {
    ...placeOf(file, text, text.indexOf('\0')),
    message: 'there is a NUL byte here: the file is not UTF-8 or UTF-16 text, or was not saved completely',
    fix: 'Save it again as UTF-8.',
  };
}

function utf16Order([first, second, third, fourth]: Buffer): 'big' | 'little' | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0 && fourth === 0)) return 'little';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second && third === 0)) return 'big';
  return undefined;
}

function placeOf(file: string, text: string, offset: number): Pick<Problem, 'file' | 'line' | 'column'> {
  const lines = text.slice(0, offset).split('\n');
  return { ...startOf(file), line: lines.length, column: lines.at(-1)!.length + 1 };
}
