import { Composer, type CST, Lexer, LineCounter, Parser } from 'yaml';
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
  const text = decoded
    .replace(/\r\n?/g, '\n')
    .replace(/^\ufeff/gm, '')
    .replace(/(?<=\n)\p{Cc}(?<!\s)\n?$/u, '');
  const pieces = text.split(/(?<=\n)(?=---(?:[ \t\n]|$))/, LIMITS.documents + 1);
  if (pieces.length > LIMITS.documents) {
    const line = pieces.slice(0, -1).join('').split('\n').length;
    return yield { text: '', problem: { file, line, column: 1, ...TOO_LONG } };
  }
  let [line, count] = [0, 0];
  let piece = '';
  // Each is parsed by itself, or a quote that is left open would swallow all that follow.
  for (const next of pieces) {
    count++;
    piece += next;
    if (count === 1 && /^%(YAML|TAG) /m.test(piece) && piece.length < text.length) continue;
    yield* parsePiece(file, piece, line);
    for (let at = piece.indexOf('\n'); at >= 0; at = piece.indexOf('\n', at + 1)) line++;
    piece = '';
  }
}

export function tooLarge(file: string, size: number): Problem {
  return {
    ...startOf(file),
    message: `this file has ${mebibytes(size)}, and the limit for a resource file is ${mebibytes(LIMITS.fileBytes)}`,
    fix: 'Split it into several files.',
  };
}

function* parsePiece(file: string, text: string, linesAbove: number): Generator<Parsed> {
  const lines = new LineCounter();
  const place = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { file, line: linesAbove + line, column: col };
  };
  const problem = ({ offset, message, fix }: Mistake): Problem => ({ ...place(offset), message, fix });
  const tokens = tokensOf(text, lines);
  if ('message' in tokens) return yield { text, problem: problem(tokens) };
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, merge: false });
  for (const document of composer.compose(tokens, true, text.length)) {
    const [error] = document.errors;
    const values = error ? explainSyntax(error, document, text) : valuesOf(document.contents);
    if ('message' in values) yield { text, problem: problem(values) };
    else if (values.value !== null) {
      const telltale = (): Problem | undefined => {
        const found = findTelltale(text);
        return found && problem(found);
      };
      yield { text, file, value: values.value, telltale, ...locator(values, place) };
    }
  }
}

/** Feeds the parser by hand, to stop at a limit before the tree that breaks it has been built. */
function tokensOf(text: string, lines: LineCounter): CST.Token[] | Mistake {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  let lexemes = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (tokens.at(-1)?.type === 'error') break;
    if (parser.stack.length > LIMITS.nesting + 2) return { offset: parser.offset, ...TOO_DEEP };
    if (++lexemes > 10 * LIMITS.values) return { offset: parser.offset, ...TOO_MANY };
  }
  return [...tokens, ...parser.end()];
}

function locator(values: Values, place: (offset: number) => Position): Pick<Source, 'placeOf' | 'positions'> {
  return {
    placeOf(path, part) {
      for (let length = path.length; length >= 0; length--) {
        const dotted = path.slice(0, length).join('.');
        const offset = (part && values.keyOffsets.get(dotted)) ?? values.offsets.get(dotted);
        if (offset !== undefined) return place(offset);
      }
      return place(0);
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
