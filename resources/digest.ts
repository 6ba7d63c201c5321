import { createHash } from 'node:crypto';

/** SHA-256, in lower-case hex. */
export type Digest = string;

export function digestOfBytes(bytes: string | Uint8Array): Digest {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Equal values have equal digests, whatever the order of their keys. */
export function digestOf(value: unknown): Digest {
  return digestOfBytes(canonical(value));
}

export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    item && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => compare(a, b)))
      : item,
  );
}

/** Equality of JSON values: a key that is undefined is a key that is absent. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  }
  const left = a as Record<string, unknown>;
  const right = b as Record<string, unknown>;
  for (const key in left) if (!equal(left[key], right[key])) return false;
  for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
  return true;
}

/** An order of strings that no locale changes. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
