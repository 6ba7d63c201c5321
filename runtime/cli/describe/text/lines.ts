export type Tone = 'good' | 'bad' | 'warn' | 'dim' | 'strong';

/** Colour is kept apart from text until the last moment, so that no text can bring its own. */
export type Span = string | { text: string; tone: Tone };
export type Line = Span[];

const CODES: Record<Tone, number> = { good: 32, bad: 31, warn: 33, dim: 2, strong: 1 };

export function toned(tone: Tone, text: string): Span {
  return { text, tone };
}

export function print(lines: Line[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0)
    stream.write(textOf(lines, stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'));
}

export function textOf(lines: Line[], coloured = false): string {
  const paint = (span: Span): string =>
    typeof span === 'string' || !coloured ? plain(span) : `\x1b[${CODES[span.tone]}m${plain(span)}\x1b[0m`;
  return lines.map((line) => `${line.map(paint).join('').trimEnd()}\n`).join('');
}

/** Without anything that a terminal would obey, since much of it comes from nodes. */
export function plain(span: Span): string {
  return (typeof span === 'string' ? span : span.text)
    .replace(/\p{Cc}\[[0-9;?]*[A-Za-z]/gu, (found) => (found.startsWith('\x1b') ? '' : found))
    .replace(/[\t\n]/g, (found) => (found === '\t' ? '  ' : ' '))
    .replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, '');
}

export function indented(lines: Line[], by = 2): Line[] {
  return lines.map((line) => [' '.repeat(by), ...line]);
}

/** Columns as wide as their widest cell. */
export function table(rows: Span[][], header?: string[]): Line[] {
  const all = header ? [header.map((title) => toned('dim', title)), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all)
    row.slice(0, -1).forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, plain(cell).length)));
  return all.map((row) =>
    row.flatMap((cell, column) => [cell, ' '.repeat(Math.max(0, (widths[column] ?? 0) - plain(cell).length) + 2)]),
  );
}

/** A titled part of a page, or nothing if it would be empty. */
export function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? [[], [toned('strong', title)], ...indented(lines)] : [];
}

/** Names and their values, but for those without one. */
export function fields(entries: Record<string, Span | undefined | false>): Line[] {
  return table(Object.entries(entries).flatMap(([name, value]) => (value ? [[toned('dim', `${name}:`), value]] : [])));
}

/** The first so many, and how many more there are. */
export function atMost(lines: Line[], most: number, hint = '', total = lines.length): Line[] {
  return total <= most + 1 ? lines : [...lines.slice(0, most), [toned('dim', `… and ${total - most} more${hint}`)]];
}

export function diffLine(text: string): Line {
  return [text.startsWith('+') ? toned('good', text) : text.startsWith('-') ? toned('bad', text) : text];
}
