import { dirname } from 'node:path';
import { Failure } from '../../../../resources/failure.ts';
import { decode } from '../../../../resources/parse/decode.ts';
import { formatProblem } from '../../../../resources/parse/problem.ts';
import { Field, type Origin } from '../field.ts';
import { shown } from '../write.ts';
import { readBytes } from './disk.ts';

const ENTRY = /(?:export[ \t]+)?([a-zA-Z_][\w.-]*)[ \t]*(?:[=:]([ \t]*)|(?=\n|$|#))/y;
const QUOTED = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')[ \t]*(?:#[^\n]*)?(?=\n|$)/sy;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\', '"': '"', $: '$$' };

/** The lines of a .env or an env_file, each as a field under its name. With `raw`, quotes and `$` mean nothing. */
export function readDotenv(path: string, expand: Origin['expand'], raw = false): Field[] {
  const file = shown(path);
  const decoded = decode(file, readBytes(path));
  if (typeof decoded !== 'string') throw new Failure(formatProblem({ ...decoded, fix: undefined }), decoded.fix, 1);
  const text = decoded.replace(/\r\n?/g, '\n').replace(/^\ufeff/gm, '');
  const fields: Field[] = [];
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    if (found) at = pattern.lastIndex;
    return found;
  };
  while (take(/(?:\s|#[^\n]*)*/y) && at < text.length) {
    const place = { file, line: text.slice(0, at).split('\n').length, column: 1 };
    const refuse = (message: string, fix: string): Failure => new Failure(formatProblem({ ...place, message }), fix, 1);
    const [, name, gap] = take(ENTRY) ?? [];
    if (!name) throw refuse('this line is not NAME=value', 'Correct it, or start it with # to make it a comment.');
    let value: string | null;
    if (gap === undefined) value = null;
    else if (raw) value = (gap + take(/[^\n]*/y)![0]).replaceAll('$', '$$$$');
    else if (/["']/.test(text[at] ?? '')) {
      const quoted = take(QUOTED)?.[1];
      if (!quoted) throw refuse(`the quotes of ${name} are not closed where its value ends`, 'Close them there.');
      value = unquoted(quoted);
    } else value = (gap + take(/[^\n]*/y)![0]).replace(/[ \t]#.*/, '').trim();
    if (/^[“„‘].*[“”’]$/.test(value ?? ''))
      throw refuse(`${name} is in smart quotes, which would become part of it`, 'Replace them with "straight quotes".');
    fields.push(new Field({ folder: dirname(path), placeOf: () => place, expand }, [name], value));
  }
  return fields;
}

/** What is not to be interpolated comes back with its `$` doubled. */
function unquoted(quoted: string): string {
  const inner = quoted.slice(1, -1);
  if (quoted.startsWith("'")) return inner.replaceAll("\\'", "'").replaceAll('$', '$$$$');
  return inner.replace(/\\(.)/g, (whole, character: string) => ESCAPES[character] ?? whole);
}
