// A journal repeats each committed batch for the processes that watch, so that they see it whole and in order. It is
// never synced and never the truth: a reader that loses its place reads the records themselves again.
//
// Lines are `type <tab> key <tab> document`, and a batch ends with `# <tab> mark`. The first is `@ <tab> header`.
import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Change, Mark } from './state.ts';

/** A reader loses its place once a journal has been begun anew twice, so a small one is given some time. */
const ROTATE = { at: 4 * 1024 * 1024, small: 128 * 1024, smallAfter: 15_000 };

const OPEN_BRACE = 0x7b;

interface Header {
  id: string;
  /** The journal that this one carries on from without a gap. */
  follows?: string;
}

export class JournalWriter {
  readonly #path: string;
  #open: { file: number; id: string; size: number; since: number } | undefined;
  readonly #fresh: string;

  /** A new journal is made in `staging`, and renamed to `path`. */
  constructor(path: string, staging: string) {
    this.#path = path;
    this.#fresh = join(staging, 'journal');
  }

  /** Tells the readers that records may have changed without a line here. */
  break(): void {
    if (this.#open) closeSync(this.#open.file);
    this.#open = undefined;
  }

  append(changes: Change[], mark: Mark): void {
    const ending = `#\t${JSON.stringify(mark)}\n`;
    const lines = (): string =>
      changes
        .map(({ type, key, document }) => `${type.name}\t${JSON.stringify(key)}\t${JSON.stringify(document ?? null)}\n`)
        .join('');
    try {
      // Cut short or deleted by something else, it would leave its readers waiting for ever.
      if (this.#open && statSync(this.#path, { throwIfNoEntry: false })?.size !== this.#open.size) this.break();
      if (!this.#open) return this.#begin(ending);
      const text = lines() + ending;
      const most = performance.now() - this.#open.since > ROTATE.smallAfter ? ROTATE.small : ROTATE.at;
      if (this.#open.size > most) return this.#begin(text, this.#open.id);
      writeFileSync(this.#open.file, text);
      this.#open.size += Buffer.byteLength(text);
    } catch (error) {
      this.break();
      throw error;
    }
  }

  #begin(text: string, follows?: string): void {
    this.break();
    const header: Header = { id: randomUUID(), follows };
    const file = openSync(this.#fresh, 'w', 0o600);
    const whole = `@\t${JSON.stringify(header)}\n${text}`;
    this.#open = { file, id: header.id, size: Buffer.byteLength(whole), since: performance.now() };
    writeFileSync(file, whole);
    renameSync(this.#fresh, this.#path);
  }
}

export class JournalReader {
  readonly #path: string;
  readonly #keysOnly: boolean;
  #open: { file: number; inode: number; id?: string; offset: number } | undefined;

  /** With `keysOnly` no record is parsed, and the documents that it gives are empty. */
  constructor(path: string, keysOnly = false) {
    this.#path = path;
    this.#keysOnly = keysOnly;
  }

  /** Moves to the end, and gives the mark there. */
  skip(): Mark | undefined {
    this.#reopen();
    if (!this.#open) return undefined;
    const size = fstatSync(this.#open.file).size;
    for (const from of [Math.max(0, size - 8192), 0]) {
      const bytes = this.#bytes(from, size);
      const end = endOfBatches(bytes);
      if (end === 0) continue;
      this.#open.offset = from + end;
      return parseMark(bytes.toString('utf8', bytes.lastIndexOf('\n#\t', end - 1) + 3, end));
    }
    return undefined;
  }

  /** All whole batches since the last call, as one. `lost` where there may be a gap. */
  read(types: Map<string, RecordType>): { changes: Change[]; mark?: Mark } | 'lost' {
    const found: { changes: Change[]; mark?: Mark } = { changes: [] };
    const inode = statSync(this.#path, { throwIfNoEntry: false })?.ino;
    try {
      this.#drain(types, found);
      if (inode === undefined || inode === this.#open?.inode) return found;
      const before = this.#open?.id;
      const follows = this.#reopen()?.follows;
      if (follows === undefined || follows !== before) return 'lost';
      this.#drain(types, found);
      return found;
    } catch (error) {
      if (error instanceof SyntaxError) return 'lost';
      throw error;
    }
  }

  close(): void {
    if (this.#open) closeSync(this.#open.file);
    this.#open = undefined;
  }

  #drain(types: Map<string, RecordType>, into: { changes: Change[]; mark?: Mark }): void {
    if (!this.#open) return;
    // From the newline before the offset, so that every line follows one.
    const from = Math.max(0, this.#open.offset - 1);
    const bytes = this.#bytes(from, fstatSync(this.#open.file).size);
    const end = endOfBatches(bytes);
    if (end === 0) return;
    this.#open.offset = from + end;
    // A reader that has fallen behind parses only the last version of each record.
    const latest = new Map<string, { type: RecordType; tab: number; second: number; stop: number }>();
    for (let start = bytes.indexOf(10) + 1; start < end;) {
      const stop = bytes.indexOf(10, start);
      const tab = bytes.indexOf(9, start);
      const name = bytes.toString('utf8', start, tab);
      const type = types.get(name);
      if (name === '#' && stop + 1 === end) into.mark = JSON.parse(bytes.toString('utf8', tab + 1, stop)) as Mark;
      else if (type) {
        const second = bytes.indexOf(9, tab + 1);
        latest.set(bytes.toString('latin1', start, second), { type, tab, second, stop });
      }
      start = stop + 1;
    }
    for (const { type, tab, second, stop } of latest.values()) {
      const key = JSON.parse(bytes.toString('utf8', tab + 1, second)) as string;
      const text = this.#keysOnly && bytes[second + 1] === OPEN_BRACE ? '{}' : bytes.toString('utf8', second + 1, stop);
      const document = JSON.parse(text) as Document | null;
      into.changes.push({ type, key: document?.key === key ? document.key : key, document: document ?? undefined });
    }
  }

  #reopen(): Header | undefined {
    this.close();
    if (!statSync(this.#path, { throwIfNoEntry: false })) return undefined;
    const file = openSync(this.#path, 'r');
    this.#open = { file, inode: fstatSync(file).ino, offset: 0 };
    const header = /^@\t(\{.*\})\n/.exec(this.#bytes(0, 256).toString())?.[1];
    const parsed = header === undefined ? undefined : (JSON.parse(header) as Header);
    this.#open.id = parsed?.id;
    return parsed;
  }

  #bytes(from: number, to: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, to - from));
    return bytes.subarray(0, this.#open ? readSync(this.#open.file, bytes, 0, bytes.length, from) : 0);
  }
}

/** Just past the last complete mark, or 0. */
function endOfBatches(bytes: Buffer): number {
  for (let at = bytes.lastIndexOf('\n#\t'); at >= 0; at = at === 0 ? -1 : bytes.lastIndexOf('\n#\t', at - 1)) {
    const stop = bytes.indexOf(10, at + 1);
    if (stop >= 0) return stop + 1;
  }
  return 0;
}

function parseMark(text: string): Mark | undefined {
  try {
    return JSON.parse(text) as Mark;
  } catch {
    return undefined;
  }
}
