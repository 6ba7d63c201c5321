import { equal } from '../../resources/digest.ts';
import { Failure } from '../../resources/failure.ts';
import { plainText } from '../../resources/shapes/text.ts';

export type Keys = Record<string, unknown>;

/** An empty file is an empty object. */
export function parseKeys(text: string, path: string): Keys {
  let value: unknown;
  try {
    value = text.trim() === '' ? {} : JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may be a secret.
  }
  if (value && typeof value === 'object' && !Array.isArray(value)) return value as Keys;
  const failure = new Failure(`${path} is not a JSON object, and was left alone`, `Correct ${path} on the node.`);
  throw Object.assign(failure, { reason: 'Unparsable' });
}

/** Sets keys, and deletes those that are undefined. Indentation is kept, and every byte if nothing changes. */
export function withKeys(text: string, path: string, keys: Keys): string {
  const found = parseKeys(text, path);
  const next = { ...found, ...keys };
  if (equal(found, next) && text.trim() !== '') return text;
  return `${JSON.stringify(next, undefined, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`;
}

/** The declared keys as they are written, with any secret among their values in plain text. */
export function openKeys<T>(value: T): T {
  if (!value || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(openKeys) as T;
  const entries = Object.entries(value);
  if (entries.length === 1 && 'plain' in value && typeof value.plain === 'string')
    return plainText({ plain: value.plain }) as T;
  return Object.fromEntries(entries.map(([key, item]) => [key, openKeys(item)])) as T;
}
