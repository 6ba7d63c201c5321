import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import type { Digest } from '../../resources/digest.ts';

/** No more than this of a whole file is held in memory. */
export const PIECE_BYTES = 1024 * 1024;

/** A file's bytes, from `start` on. Each piece is overwritten by the next. */
export function* piecesOf(path: string, start = 0): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(PIECE_BYTES);
  const file = openSync(path, 'r');
  try {
    for (let at = start, read; (read = readSync(file, buffer, 0, buffer.length, at)) > 0; at += read) {
      yield buffer.subarray(0, read);
    }
  } finally {
    closeSync(file);
  }
}

export function digestOfFile(path: string): Digest {
  const hash = createHash('sha256');
  for (const piece of piecesOf(path)) hash.update(piece);
  return hash.digest('hex');
}
