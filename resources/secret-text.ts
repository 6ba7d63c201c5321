import { Failure } from './failure.ts';

export const SECRET_BYTES = 64 * 1024;

/** A secret ends up in a variable or a template, and must get there unchanged. */
export function secretText(value: Uint8Array): string {
  if (value.length > SECRET_BYTES) {
    throw new Failure(
      `the secret has more than ${SECRET_BYTES / 1024} KiB, the limit`,
      'Keep only the key here, and bulk in a file.',
      1,
    );
  }
  const text = Buffer.from(value).toString();
  if (!text.includes('\0') && Buffer.from(text).equals(value)) return text;
  throw new Failure(
    'the secret is not UTF-8 text, or has a NUL byte, which no variable can hold',
    'Encode it with base64.',
    1,
  );
}
