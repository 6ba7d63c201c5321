import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digestOfBytes } from '../../resources/digest.ts';
import { codeOf, Failure } from '../../resources/failure.ts';
import { ABSENT, put, syncFolder, type Thing } from './disk.ts';

/** What was at a path before we came. */
export interface Original {
  thing: Thing;
  /** Of a shared file: what each of our shapes has put in it, by id. */
  parts?: Record<string, Part>;
}

export interface Part {
  marker?: string;
  /** For each JSON key that we set, its value before, in a list that is empty where it had none. */
  keys?: Record<string, unknown[]>;
  /** It set the file's mode or owner. */
  access?: true;
}

interface Stored extends Omit<Original, 'thing'> {
  format: number;
  path: string;
  thing: Thing | (Omit<Thing & { kind: 'file' }, 'bytes'> & { base64: string });
}

/** A document each, apart from the inventory, so that no damage to that and no rescue can lose one. */
export class Originals {
  readonly #folder: string;

  constructor(stateFolder: string) {
    this.#folder = join(stateFolder, 'originals');
  }

  get(path: string): Original | undefined {
    const stored = readKept<Stored>(this.#place(path));
    if (!stored) return undefined;
    const { thing, parts } = stored;
    if (!('base64' in thing)) return { thing, parts };
    const { base64, ...rest } = thing;
    return { thing: { ...rest, bytes: Buffer.from(base64, 'base64') }, parts };
  }

  save(path: string, { thing, parts }: Original): Promise<void> {
    const storable =
      thing.kind === 'file' ? { ...thing, bytes: undefined, base64: thing.bytes.toString('base64') } : thing;
    return keep(this.#place(path), { path, thing: storable, parts });
  }

  drop(path: string): Promise<void> {
    return put(this.#place(path), ABSENT);
  }

  #place(path: string): string {
    return join(this.#folder, `${digestOfBytes(path).slice(0, 32)}.json`);
  }
}

/** Writes a private document that is on disk when it resolves. */
export async function keep(path: string, document: object): Promise<void> {
  const made = mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await put(path, { kind: 'file', mode: 0o600, bytes: Buffer.from(`${JSON.stringify({ format: 1, ...document })}\n`) });
  if (made) await syncFolder(dirname(made));
}

export function readKept<T>(path: string): T | undefined {
  let document: T & { format?: number };
  try {
    document = JSON.parse(readFileSync(path, 'utf8')) as typeof document;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (!(error instanceof SyntaxError)) throw error;
    throw new Failure(
      `${path}, the record of what was here before, is damaged`,
      'Put it back from a backup, or delete it to go on without.',
    );
  }
  if (document.format === 1) return document;
  throw new Failure(
    `${path} is in format ${document.format}, and was left untouched`,
    'Run the release that wrote it, or a later one.',
  );
}
