import * as z from 'zod';
import { scalar, text } from './fields.ts';

export const argv = z.union([
  scalar('a complete command', 'Close the quote, or write the command as a list.', splitWords).meta({
    title: 'command line',
    $comment: 'It is split at spaces outside quotes. No shell runs it.',
  }),
  z.array(text),
]);

/** As in a Compose health check: a string runs in a shell, and a list may start with CMD or CMD-SHELL. */
export const checkArgv = z.union([
  text.transform((script) => ['/bin/sh', '-c', script]),
  z
    .array(text)
    .min(1)
    .transform(([first = '', ...rest]) =>
      first === 'CMD-SHELL' ? ['/bin/sh', '-c', rest.join(' ')] : first === 'CMD' ? rest : [first, ...rest],
    ),
]);

/** Splits at spaces outside quotes, and expands nothing. Undefined if a quote is left open. */
export function splitWords(line: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let at = 0; at < line.length; at++) {
    const character = line[at]!;
    if (character === '\\' && quote !== "'") {
      const next = line[++at];
      if (next === undefined) return undefined;
      if (next !== '\n') word = (word ?? '') + (quote && !'"\\$`'.includes(next) ? `\\${next}` : next);
    } else if (character === quote) quote = undefined;
    else if (!quote && (character === '"' || character === "'")) [quote, word] = [character, word ?? ''];
    else if (quote || !' \t\r\n'.includes(character)) word = (word ?? '') + character;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (quote || line.includes('\0')) return undefined;
  return word === undefined ? words : [...words, word];
}
