import { mapSealed } from '../../../resources/shapes/text.ts';

export const HIDDEN = '(secret)';

/** A copy of any record or shape that can be shown. */
export function withoutSecrets<T>(value: T): T {
  const text = JSON.stringify(
    mapSealed(value, () => HIDDEN),
    (key, item: unknown) => (key === 'sealed' && typeof item === 'string' ? HIDDEN : item),
  );
  return text === undefined ? value : (JSON.parse(text) as T);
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
