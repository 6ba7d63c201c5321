import { Composer, type CST, type Document, Lexer, LineCounter, Parser } from 'yaml';
import type { Position } from '../records/resource.ts';
import { decode } from './decode.ts';
import { LIMITS, mebibytes } from './limits.ts';
import { type Path, type Problem, startOf } from './problem.ts';
import { explainSyntax, findTelltale, type Mistake } from './syntax.ts';
import { TOO_DEEP, TOO_MANY, type Values, valuesOf } from './values.ts';

/** One YAML or JSON document. Its `text` is kept so that even a broken one can tell which resource it was. */
export type Parsed = { text: string; problem: Problem } | Source;

export interface Source {
  text: string;
  file: string;
  value: unknown;
  /** Of the field, or of the nearest one above it that was written. */
  placeOf(path: Path, part?: 'key'): Position;
  /** Line and column of every field, by dotted path. */
  positions(): Record<string, [number, number]>;
  /** A likelier cause than whatever else seems wrong with it. */
  telltale(): Problem | undefined;
}

const TOO_LONG = { message: `this file has more than ${LIMITS.documents} documents, the limit`, fix: 'Split it.' };

/** The documents of a file, one at a time so that a long file needs little memory. Empty ones are left out. */
export function* documentsOf(file: string, bytes: Uint8Array): Generator<Parsed> {
  if (bytes.length > LIMITS.fileBytes) return yield { text: '', problem: tooLarge(file, bytes.length) };
  const decoded = decode(file, bytes);
  if (typeof decoded !== 'string') return yield { text: Buffer.from(bytes).toString('latin1'), problem: decoded };
  // Joining files leaves byte order marks in the middle, and DOS tools end a file with Ctrl-Z.
  const text = decoded.replace(/\r\n?/g, '\n').replace(/^\ufeff/gm, '').replace(/(?<=\n)\p{Cc}(?<!\s)\n?$/u, '');
  const lines = new LineCounter();
  const place = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const problem = ({ offset, message, fix }: Mistake): Problem => ({ ...place(offset), message, fix });
  const stopped: Mistake[] = [];
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, merge: false });
  for (const document of composer.compose(tokensOf(text, lines, stopped), true, text.length)) {
    const start = document.range[0];
    const own = text.slice(start, document.range[2]);
    const read = readDocument(document, own);
    if ('message' in read) yield { text: own, problem: problem(read) };
    else if (read.value !== null) {
      const telltale = (): Problem | undefined => [findTelltale(own, start)].map((found) => found && problem(found))[0];
      yield { text: own, file, value: read.value, telltale, ...locator(read, start, place) };
    }
  }
  if (stopped[0]) yield { text, problem: problem(stopped[0]) };
}

export function tooLarge(file: string, size: number): Problem {
  return {
    ...startOf(file),
    message: `this file has ${mebibytes(size)}, and the limit for a resource file is ${mebibytes(LIMITS.fileBytes)}`,
    fix: 'Split it into several files.',
  };
}

function readDocument(document: Document.Parsed, text: string): Values | Mistake {
  const [error] = document.errors;
  return error ? explainSyntax(error, document, text) : valuesOf(document.contents);
}

/** Feeds the parser by hand, to stop at a limit before the tree that breaks it has been built. */
function* tokensOf(text: string, lines: LineCounter, stopped: Mistake[]): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let [lexemes, documents] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'document') [lexemes, documents] = [0, documents + 1];
      if (documents > LIMITS.documents) return void stopped.push({ offset: token.offset, ...TOO_LONG });
      yield token;
    }
    const limit = parser.stack.length > LIMITS.nesting + 2 ? TOO_DEEP : ++lexemes > 10 * LIMITS.values && TOO_MANY;
    if (limit) return void stopped.push({ offset: parser.offset, ...limit });
  }
  yield* parser.end();
}

function locator(values: Values, start: number, place: (offset: number) => Position): Pick<Source, 'placeOf' | 'positions'> {
  return {
    placeOf(path, part) {
      for (let length = path.length; length >= 0; length--) {
        const dotted = path.slice(0, length).join('.');
        const offset = (part && values.keyOffsets.get(dotted)) ?? values.offsets.get(dotted);
        if (offset !== undefined) return place(offset);
      }
      return place(start);
    },
    positions: () =>
      Object.fromEntries(
        [...values.offsets].map(([path, offset]) => {
          const { line, column } = place(offset);
          return [path, [line, column]];
        }),
      ),
  };
}
