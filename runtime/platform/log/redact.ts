const HIDDEN = '[redacted]';
const LONGEST = 4000;
const DEEPEST = 6;
const secretField = /^(plain|sealed|authorization)$|(secret|token|password|secretKey|privateKey)$/i;
const secretText =
  /AGE-SECRET-KEY-1\w+|mesh1_[\w-]{40,}|mesh-sealed-1:[\w-]+|Bearer \S+|-----BEGIN [A-Z ]*PRIVATE KEY[^]*/g;
const concealed = new Set<string>();

/** Keeps a known secret out of every later entry. One of under six characters would hide ordinary words too. */
export function conceal(secret: string): void {
  if (secret.length >= 6) concealed.add(secret);
}

export function redactText(text: string): string {
  let clean = text.replace(secretText, HIDDEN);
  for (const secret of concealed) clean = clean.replaceAll(secret, HIDDEN);
  return clean.length > LONGEST ? `${clean.slice(0, LONGEST)}…` : clean;
}

/** A copy that is safe to log: secrets are found by their field's name, by their form, and from `conceal`. */
export function redact(value: unknown, depth = 0): unknown {
  if (value instanceof Error) return redactText(value.message);
  if (typeof value === 'string') return redactText(value);
  if (typeof value === 'bigint') return String(value);
  if (!value || typeof value !== 'object') return value;
  if (value instanceof Uint8Array) return `[${value.length} bytes]`;
  if (depth >= DEEPEST) return '…';
  if (Array.isArray(value)) return value.slice(0, 100).map((item) => redact(item, depth + 1));
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [key, secretField.test(key) ? HIDDEN : redact(item, depth + 1)]),
  );
}
