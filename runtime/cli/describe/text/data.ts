import { stringify } from 'yaml';
import type { Line } from './lines.ts';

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
