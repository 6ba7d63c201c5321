import { stringify } from 'yaml';
import { mapSealed } from '../../../../resources/shapes/text.ts';
import type { Line } from './lines.ts';

export const HIDDEN = '(secret)';

/** A copy of any record or shape that can be shown. */
export function withoutSecrets<T>(value: T): T {
  const text = JSON.stringify(
    mapSealed(value, () => HIDDEN),
    (key, item: unknown) => (key === 'sealed' && typeof item === 'string' ? HIDDEN : item),
  );
  return text === undefined ? value : (JSON.parse(text) as T);
}

export function jsonOf(value: unknown, compact = false): string {
  const text = JSON.stringify(value, undefined, compact ? 0 : 2);
  const escaped = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // JSON escapes only some of what a terminal obeys.
  return `${text.replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escaped)}\n`;
}

export function yamlOf(value: unknown): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}

export function yamlLines(value: unknown): Line[] {
  const empty = value === undefined || value === null || Object.keys(value).length === 0;
  return empty
    ? []
    : yamlOf(value)
        .trimEnd()
        .split('\n')
        .map((line) => [line]);
}

/** The bytes as text, unless they are not. */
export function asText(bytes: Uint8Array | undefined): string | undefined {
  try {
    return bytes && !bytes.includes(0)
      ? new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
      : undefined;
  } catch {
    return undefined;
  }
}
