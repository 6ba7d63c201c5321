import { lstatSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isLeftover, mayBeInTransfer } from '../../../resources/parse/paths.ts';

/** The quiet that ends a change to several files which takes nothing away. */
const SEVERAL = 50;
/** In graces: how long a temporary file may lie untouched before its transfer counts as abandoned. */
const ABANDONED = 5;
/** In graces: for how long a file that changes again and again can keep an edit open. */
const RESTLESS = 10;

/** The changes that have been read and not admitted yet, which are one edit. It says when that edit is over. */
export class Burst {
  readonly #root: string;
  readonly #grace: number;
  readonly #paths = new Set<string>();
  /** By what may be a temporary file of rsync, when it was first and last written. */
  readonly #transfers = new Map<string, { first: number; last: number }>();
  #transferred = false;
  #since: number | undefined;
  #last = 0;

  /** `grace` is the quiet that ends an edit which takes something away. */
  constructor(root: string, grace: number) {
    this.#root = root;
    this.#grace = grace;
  }

  /** Something happened at `path`, whether or not that file counts. */
  touched(path: string, now: number): void {
    if (!mayBeInTransfer(basename(path))) return;
    this.#transfers.set(path, { first: this.#transfers.get(path)?.first ?? now, last: now });
  }

  /** These files or modules were found changed. */
  changed(paths: Iterable<string>, now: number): void {
    for (const path of paths) {
      this.#since ??= now;
      if (!this.#paths.has(path) || this.#age(now) < RESTLESS) this.#last = now;
      this.#paths.add(path);
    }
  }

  /** In graces, how long it has been open. */
  #age(now: number): number {
    return (now - (this.#since ?? now)) / this.#grace;
  }

  /** It has been open for so long that the operator is to be told. */
  drags(now: number): boolean {
    return this.#age(now) > ABANDONED + 1;
  }

  /** When the edit is over, unless more comes. */
  endsAt(takesAway: boolean, now: number): number {
    const arriving = this.#inTransfer(now);
    if (!takesAway && this.#since === undefined) return now;
    this.#since ??= this.#last = now;
    if (arriving) this.#last = now;
    const several = this.#paths.size > 1 ? Math.min(SEVERAL, this.#grace) : 0;
    return this.#last + (takesAway || this.#transferred ? this.#grace : several);
  }

  /** It has been admitted. */
  end(): void {
    this.#paths.clear();
    this.#transferred = false;
    this.#since = undefined;
  }

  /** After a file that was slow to come, the next one may be as slow to begin. */
  #inTransfer(now: number): boolean {
    for (const [path, { first, last }] of this.#transfers) {
      const underWay = now - last < ABANDONED * this.#grace && this.#isTemporary(path);
      this.#transferred ||= underWay || (last - first > SEVERAL && isLeftover(basename(path)));
      if (underWay) return true;
      this.#transfers.delete(path);
    }
    return false;
  }

  /** A name like .env.sample could be either, and rsync keeps a file to its owner until it is whole. */
  #isTemporary(path: string): boolean {
    try {
      const stats = lstatSync(join(this.#root, path));
      return stats.isFile() && (isLeftover(basename(path)) || (stats.mode & 0o077) === 0);
    } catch {
      return false;
    }
  }
}
