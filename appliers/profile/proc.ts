import { readdirSync, readFileSync } from 'node:fs';

/** Empty where it cannot be read, as the files of a process that has just ended cannot. */
export function textOrNone(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The columns of each line of a kernel table, without its heading. */
export function rowsOf(table: string): string[][] {
  return table
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.trim().split(/\s+/));
}

/** The kernel writes an address in hex, as 32-bit words in the machine's own byte order. */
export function addressOf(hex: string): string {
  const bytes = Buffer.from(Uint32Array.from(hex.match(/.{8}/g) ?? [], (word) => parseInt(word, 16)).buffer);
  if (bytes.length === 4) return bytes.join('.');
  const groups = bytes.toString('hex').match(/.{4}/g)!.join(':');
  if (groups.startsWith('0000:0000:0000:0000:0000:ffff:')) return bytes.subarray(12).join('.');
  return new URL(`http://[${groups}]`).hostname.slice(1, -1);
}
