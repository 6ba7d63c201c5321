/** An IPv4 range, as its first and last address. */
export interface Range {
  first: number;
  last: number;
  bits: number;
}

export function addressToNumber(address: string): number {
  return address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
}

export function numberToAddress(number: number): string {
  return [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
}

/** Takes `address/bits`, where the address may be any in the range, or a bare address. */
export function rangeOf(cidr: string): Range {
  const [address = '', prefix = '32'] = cidr.split('/');
  const bits = Number(prefix);
  const size = 2 ** (32 - bits);
  const first = Math.floor(addressToNumber(address) / size) * size;
  return { first, last: first + size - 1, bits };
}

/** False where either is IPv6. */
export function overlaps(a: string, b: string): boolean {
  if (a.includes(':') || b.includes(':')) return false;
  const [left, right] = [rangeOf(a), rangeOf(b)];
  return left.first <= right.last && right.first <= left.last;
}
