import type { Digest } from '../digest.ts';
import type { Builtin } from './builtin.ts';

/**
 * Text that may be a secret. The control plane holds a secret `sealed`; the link opens it to `plain` for the one node
 * that it is declared on, and the host keeps what is `plain` out of argv, logs and reports.
 */
export type Text = string | { sealed: string } | { plain: string };

/** What a file holds: text, or bytes that the host fetches by digest. */
export type Content = Text | { blob: Digest };

export function isSecret(content: Content | Builtin): content is { sealed: string } | { plain: string } {
  return typeof content !== 'string' && ('sealed' in content || 'plain' in content);
}

/** The text itself, on a host. */
export function plainText(text: Text): string {
  if (typeof text === 'string') return text;
  if ('plain' in text) return text.plain;
  throw new Error('a secret arrived still sealed');
}

/** A copy of any JSON value with each sealed secret replaced. */
export function mapSealed<T>(value: T, replace: (sealed: string) => unknown): T {
  if (!value || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item: unknown) => mapSealed(item, replace)) as T;
  const entries = Object.entries(value);
  const [name, only] = entries[0] ?? [];
  if (entries.length === 1 && name === 'sealed' && isSealedText(only)) return replace(only) as T;
  return Object.fromEntries(entries.map(([key, item]) => [key, mapSealed(item, replace)])) as T;
}

/** Starts every sealed text, so that a user's map with the one key `sealed` is not taken for a secret. */
export const SEAL_PREFIX = 'mesh-sealed-1:';

function isSealedText(value: unknown): value is string {
  return typeof value === 'string' && value.startsWith(SEAL_PREFIX);
}
