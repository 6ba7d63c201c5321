import { Failure } from '../../resources/failure.ts';

/** The text with our block in it: where it was, or else at the end. Every other line is kept as it is. */
export function withBlock(text: string, marker: string, content: string): string {
  const [begin, end] = fences(marker);
  const body = content === '' ? [] : content.replace(/\n$/, '').split('\n');
  if (body.some((line) => /^# (BEGIN|END) /.test(line) && [begin, end].includes(line.trimEnd()))) {
    throw new Failure(`the block holds its own marker, "${marker}"`, 'Take that line out of the block.');
  }
  const { before, after } = split(text, marker, body);
  return `${before}${before === '' || before.endsWith('\n') ? '' : '\n'}${[begin, ...body, end].join('\n')}\n${after}`;
}

export function withoutBlock(text: string, marker: string): string {
  const { before, after } = split(text, marker, []);
  return before + after;
}

function fences(marker: string): [string, string] {
  return [`# BEGIN ${marker}`, `# END ${marker}`];
}

/** What stands before and after the block. Beside a marker that has lost its partner, only lines of `ours` go. */
function split(text: string, marker: string, ours: string[]): { before: string; after: string } {
  const [begin, end] = fences(marker);
  const lines = text.split(/(?<=\n)/);
  const kept: string[] = [];
  let place: number | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at]!.trimEnd();
    if (line !== begin && line !== end) {
      kept.push(lines[at]!);
      continue;
    }
    const next = lines.findIndex((other, index) => index > at && [begin, end].includes(other.trimEnd()));
    const isOurs = (other: string | undefined): boolean => other !== undefined && ours.includes(other.trimEnd());
    if (line === end) while (kept.length > (place ?? 0) && isOurs(kept.at(-1))) kept.pop();
    else if (lines[next]?.trimEnd() === end) at = next;
    else while (isOurs(lines[at + 1])) at++;
    place ??= kept.length;
  }
  return { before: kept.slice(0, place).join(''), after: place === undefined ? '' : kept.slice(place).join('') };
}
