import { createHash } from 'node:crypto';

/** A name that ends in a slash is a folder. */
export interface Entry {
  name: string;
  bytes?: Uint8Array;
  mode?: number;
}

const BLOCK = 512;

export const END_OF_ARCHIVE = Buffer.alloc(2 * BLOCK);

/**
 * Tar entries owned by root, with no end marker. An Alpine package is one archive across two gzip streams, and has each
 * file's SHA-1 in an extended header, neither of which a `tar` writes.
 */
export function tarEntries(entries: Entry[], time: number, { checksums = false } = {}): Buffer {
  return Buffer.concat(
    entries.flatMap(({ name, bytes, mode = bytes ? 0o644 : 0o755 }) => {
      if (!bytes) return [header(name, '5', mode, 0, time)];
      const file = [header(name, '0', mode, bytes.length, time), ...padded(bytes)];
      if (!checksums) return file;
      // A record starts with its own length.
      const record = Buffer.from(`68 APK-TOOLS.checksum.SHA1=${createHash('sha1').update(bytes).digest('hex')}\n`);
      return [header(`PaxHeaders/${name}`, 'x', 0o644, record.length, time), ...padded(record), ...file];
    }),
  );
}

/** The files, after an entry for each folder above them. */
export function withFolders(files: Entry[]): Entry[] {
  const above = files.flatMap(({ name }) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1)));
  return [...[...new Set(above)].sort().map((name) => ({ name })), ...files];
}

/** The `ar` archive that a .deb is. */
export function arArchive(members: Record<string, Uint8Array>, time: number): Buffer {
  const parts = Object.entries(members).flatMap(([name, bytes]) => {
    const fields: [string | number, number][] = [
      [name, 16],
      [time, 12],
      [0, 6],
      [0, 6],
      [100644, 8],
      [bytes.length, 10],
    ];
    const head = fields.map(([value, width]) => String(value).padEnd(width)).join('');
    return [Buffer.from(`${head}\`\n`), bytes, Buffer.from('\n'.repeat(bytes.length % 2))];
  });
  return Buffer.concat([Buffer.from('!<arch>\n'), ...parts]);
}

function header(name: string, type: string, mode: number, size: number, time: number): Buffer {
  if (Buffer.byteLength(name) > 100) throw new Error(`${name} is too long for a tar header`);
  const block = Buffer.alloc(BLOCK);
  const octal = (value: number, width: number): string => `${value.toString(8).padStart(width - 1, '0')}\0`;
  block.write(name);
  block.write(
    [octal(mode, 8), octal(0, 8), octal(0, 8), octal(size, 12), octal(time, 12), ' '.repeat(8), type].join(''),
    100,
  );
  block.write('ustar\x0000root', 257);
  block.write('root', 297);
  block.write(
    octal(
      block.reduce((sum, byte) => sum + byte, 0),
      7,
    ),
    148,
  );
  return block;
}

function padded(bytes: Uint8Array): Uint8Array[] {
  return [bytes, Buffer.alloc((BLOCK - (bytes.length % BLOCK)) % BLOCK)];
}
