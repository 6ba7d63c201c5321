import { lstatSync, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { digestOf, digestOfBytes } from '../../../resources/digest.ts';
import { codeOf, Failure } from '../../../resources/failure.ts';
import { tooLarge } from '../../../resources/parse/documents.ts';
import { LIMITS } from '../../../resources/parse/limits.ts';
import { isIgnored, isManifest, isResourceFile } from '../../../resources/parse/paths.ts';
import { type Problem, startOf } from '../../../resources/parse/problem.ts';
import { listModule, readModule } from './module-files.ts';
import { parseUnit, stampOf, type Unit, type UnitSource, unreadable } from './unit.ts';

export interface ScanOptions {
  /** How long a file that only lost its end, or a module that lost a file, is taken to be in the middle of a save. */
  grace?: number;
  /** Hears of each folder, and each link to a file, before it is read. */
  watch?(path: string, stats: Stats): void;
  /** Hears that a path and all below it are gone. */
  unwatch?(path: string): void;
  /** In place of `parseUnit`. */
  parse?(source: UnitSource): Unit;
}

interface Known {
  stamp: string | undefined;
  digest: string;
  /** The start of each file, by its path in the unit. */
  heads: Map<string, string>;
  module: boolean;
}

const HEAD = 64 * 1024;

/** Reads a store, and later only what changed in it. Paths are relative to the store, which itself is '.'. */
export class Scanner {
  /** Folders that are git checkouts of their own. */
  readonly checkouts = new Set<string>();
  /** Units that look half-saved, and when to believe them. */
  readonly doubts = new Map<string, { digest: string; until: number }>();
  readonly #root: string;
  readonly #options: ScanOptions;
  readonly #folders = new Map<string, { id: string; names: Set<string> }>();
  readonly #known = new Map<string, Known>();
  #changed = new Map<string, Unit | undefined>();
  #news = new Set<string>();
  #entries = 0;

  constructor(root: string, options: ScanOptions = {}) {
    this.#root = root;
    this.#options = options;
  }

  get empty(): boolean {
    return this.#known.size === 0;
  }

  /** The units that changed since the last call. One that is gone is undefined. */
  takeChanges(): Map<string, Unit | undefined> {
    const changed = this.#changed;
    this.#changed = new Map();
    return changed;
  }

  /** The paths that were found different since the last call, whether or not that is believed yet. */
  takeNews(): Set<string> {
    const news = this.#news;
    this.#news = new Set();
    return news;
  }

  /** What must be scanned when something happens at `path`. Undefined if that does not count. */
  scopeOf(path: string): string | undefined {
    let scope = '.';
    for (const name of path === '.' ? [] : path.split('/')) {
      if (!this.#folders.has(scope) || isManifest(name)) return scope;
      if (isIgnored(name)) return undefined;
      scope = posix.join(scope, name);
    }
    return scope;
  }

  /** Throws only where the store itself cannot be listed, or is past its limit. */
  scan(path = '.'): void {
    this.#entries = 0;
    if (path === '.') return this.#folder(path, statSync(this.#root));
    const siblings = this.#folders.get(posix.dirname(path))?.names;
    if (!siblings) return;
    if (this.#entry(path)) siblings.add(posix.basename(path));
    else siblings.delete(posix.basename(path));
  }

  /** False if there is nothing at `path`. */
  #entry(path: string): boolean {
    const absolute = `${this.#root}/${path}`;
    if (++this.#entries > LIMITS.storeEntries) {
      const message = `The store ${this.#root} has more than ${LIMITS.storeEntries} files and folders, the limit.`;
      throw new Failure(message, 'Name the right folder with --store, or move what is no resource into a dot-folder.');
    }
    let link = false;
    try {
      const own = lstatSync(absolute);
      link = own.isSymbolicLink();
      const stats = link ? statSync(absolute) : own;
      if (stats.isDirectory()) this.#folder(path, stats);
      else if (!isResourceFile(path)) this.#drop(path);
      else {
        if (link) this.#options.watch?.(path, stats);
        this.#file(path, stats);
      }
    } catch (error) {
      if (!codeOf(error)) throw error;
      // A link to nothing is not a deletion: it may lead to a disk that is not mounted.
      if (!link && ['ENOENT', 'ENOTDIR'].includes(codeOf(error)!)) {
        this.#drop(path);
        return false;
      }
      this.#fail(path, unreadable(path, error));
    }
    return true;
  }

  #folder(path: string, stats: Stats): void {
    const id = `${stats.dev} ${stats.ino}`;
    const refusal = this.#refusal(path, id);
    if (refusal) return this.#fail(path, { ...startOf(path), ...refusal });
    this.#options.watch?.(path, stats);
    const all = readdirSync(join(this.#root, path));
    if (all.includes('.git')) this.checkouts.add(path);
    if (all.some(isManifest)) return this.#module(path);
    if (this.#known.get(path)?.module && this.#doubted(path, 'no module')) return;
    this.#forget(path);
    const names = new Set(all.filter((name) => !isIgnored(name)));
    const prefix = path === '.' ? '' : `${path}/`;
    for (const name of this.#folders.get(path)?.names ?? []) if (!names.has(name)) this.#drop(prefix + name);
    this.#folders.set(path, { id, names });
    for (const name of names) this.#entry(prefix + name);
  }

  #refusal(path: string, id: string): Pick<Problem, 'message' | 'fix'> | undefined {
    for (let above = path, depth = 1; above !== '.'; depth++) {
      above = posix.dirname(above);
      if (this.#folders.get(above)?.id === id)
        return { message: 'this link leads back to a folder above it', fix: 'Delete the link.' };
      if (depth > LIMITS.folderDepth)
        return { message: `this is more than ${LIMITS.folderDepth} folders deep, the limit`, fix: 'Move it up.' };
    }
    return undefined;
  }

  #file(path: string, stats: Stats): void {
    if (!stats.isFile())
      return this.#fail(path, {
        ...startOf(path),
        message: 'this is not a plain file',
        fix: 'Move it out of the store.',
      });
    if (stats.size > LIMITS.fileBytes) return this.#fail(path, tooLarge(path, stats.size));
    const stamp = stampOf(stats);
    if (stamp && stamp === this.#known.get(path)?.stamp) return void this.doubts.delete(path);
    const bytes = readFileSync(join(this.#root, path));
    const known = { stamp, digest: digestOfBytes(bytes), heads: new Map([['', headOf(bytes)]]), module: false };
    this.#update(path, known, { path, bytes });
  }

  #module(path: string): void {
    const absolute = join(this.#root, path);
    this.#dropBelow(path);
    const listing = listModule(absolute, path, this.#options.watch);
    const stamps = [...listing.files].map(([name, stats]) => [name, stampOf(stats)]);
    const stamp = stamps.every(([, each]) => each) && listing.problems.length === 0 ? digestOf(stamps) : undefined;
    if (stamp && stamp === this.#known.get(path)?.stamp) return void this.doubts.delete(path);
    const files = readModule(absolute, path, listing);
    const { problems } = listing;
    const digest = digestOf([
      problems,
      [...files].map(([name, file]) => [name, digestOfBytes(file.bytes), file.executable]),
    ]);
    const heads = new Map([...files].map(([name, { bytes }]) => [name, headOf(bytes)]));
    this.#update(path, { stamp, digest, heads, module: true }, { path, files, problems });
  }

  #fail(path: string, problem: Problem): void {
    const known = { stamp: undefined, digest: problem.message, heads: new Map(), module: false };
    this.#update(path, known, { path, problem });
  }

  #update(path: string, now: Known, source: UnitSource): void {
    const before = this.#known.get(path);
    if (before?.digest !== now.digest) {
      if (this.doubts.get(path)?.digest !== now.digest) this.#news.add(path);
      if (before && lostSomething(before, now) && this.#doubted(path, now.digest)) return;
      this.#dropBelow(path);
      this.#changed.set(path, (this.#options.parse ?? parseUnit)(source));
    }
    this.doubts.delete(path);
    this.#known.set(path, now);
  }

  #doubted(path: string, digest: string): boolean {
    const doubt = this.doubts.get(path);
    const until = doubt?.digest === digest ? doubt.until : performance.now() + (this.#options.grace ?? 0);
    this.doubts.set(path, { digest, until });
    return performance.now() < until;
  }

  #drop(path: string): void {
    this.#options.unwatch?.(path);
    this.checkouts.delete(path);
    this.#dropBelow(path);
    this.#forget(path);
  }

  #dropBelow(path: string): void {
    for (const name of this.#folders.get(path)?.names ?? []) this.#drop(posix.join(path, name));
    this.#folders.delete(path);
  }

  #forget(path: string): void {
    this.doubts.delete(path);
    if (!this.#known.delete(path)) return;
    this.#changed.set(path, undefined);
    this.#news.add(path);
  }
}

function headOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1', 0, HEAD);
}

/** A file that is being written again is, for a moment, missing or the start of what it was. */
function lostSomething(before: Known, now: Known): boolean {
  return [...before.heads].some(([name, was]) => {
    const head = now.heads.get(name);
    return head === undefined || (head.length < was.length && was.startsWith(head));
  });
}
