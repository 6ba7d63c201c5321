import { isIPv4 } from 'node:net';
import { scalar } from './fields.ts';

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** Timers overflow a little above this. */
const LONGEST = 24 * 86_400_000;

/** In milliseconds. */
export const duration = scalar(
  'a duration',
  'Give a unit, as in 500ms, 30s, 1m30s or 2h. The most is 24d.',
  (typed) => {
    if (typed === '0') return 0;
    if (!/^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(typed)) return undefined;
    const parts = [...typed.matchAll(/([\d.]+)(ms|s|m|h|d)/g)];
    const total = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * MILLISECONDS[unit!]!, 0);
    return total <= LONGEST ? Math.round(total) : undefined;
  },
);

/** In bytes. Every unit is a power of 1024, as in Compose. */
export const size = scalar('a size', 'Write bytes, or a number with a unit: 512Mi, 512m, 2GB.', (typed) => {
  const match = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(typed);
  if (!match) return undefined;
  const bytes = Math.round(Number(match[1]) * 1024 ** (match[2] ? 'kmgt'.indexOf(match[2].toLowerCase()) + 1 : 0));
  return bytes > 0 && Number.isSafeInteger(bytes) ? bytes : undefined;
}).meta({
  title: 'size',
  $comment: 'Write bytes, or 512Mi, 512m or 2GB. Every unit is a power of 1024, as in Compose.',
});

/** Four octal digits. */
export const mode = scalar('a file mode', 'Write three or four octal digits, such as 0640.', (typed) =>
  /^(?:0o?)?([0-7]{3,4})$/.exec(typed)?.[1]?.padStart(4, '0'),
);

export const addressWithPrefix = scalar(
  'an IPv4 address with its prefix length',
  'Write it as 192.168.1.20/24.',
  (typed) => (cidrOf(typed) ? typed : undefined),
);

export const network = scalar(
  'an IPv4 range',
  'Write its first address and a prefix length from 8 to 30, such as 10.99.0.0/16.',
  (typed) => {
    const range = cidrOf(typed);
    const valid = range && range.prefix >= 8 && range.prefix <= 30 && range.address % 2 ** (32 - range.prefix) === 0;
    return valid ? typed : undefined;
  },
);

function cidrOf(typed: string): { address: number; prefix: number } | undefined {
  const [, address = '', prefix] = /^([\d.]+)\/([1-9]\d?)$/.exec(typed) ?? [];
  if (!isIPv4(address) || Number(prefix) > 32) return undefined;
  return { address: address.split('.').reduce((sum, byte) => sum * 256 + Number(byte), 0), prefix: Number(prefix) };
}
