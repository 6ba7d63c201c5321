import type { RecordType } from '../../../resources/sdk/record.ts';
import type { Follower } from './backing.ts';
import type { Fence } from './fence.ts';
import { JournalReader } from './journal.ts';
import type { RecordFiles } from './records.ts';

/** Keeps one follower up to date with a journal's file, and with the records themselves where that has a gap. */
export class Tail {
  readonly journal: string;
  readonly follower: Follower;
  readonly #files: RecordFiles;
  readonly #reader: JournalReader;
  readonly #types = new Map<string, RecordType>();
  /** Of each type's folders when they were last read whole. */
  readonly #stamps = new Map<string, string | undefined>();
  /** While this process writes the journal. */
  #own: Fence | undefined;

  constructor(journal: string, path: string, files: RecordFiles, follower: Follower) {
    [this.journal, this.follower, this.#files] = [journal, follower, files];
    this.#reader = new JournalReader(path);
    follower.resumed(this.#reader.skip());
  }

  load(types: RecordType[]): void {
    this.catchUp();
    for (const type of types) if (!this.#types.has(type.name)) this.#read(type);
  }

  catchUp(): void {
    if (this.#own && !this.#own.isSuperseded) return;
    const found = this.#own ? 'lost' : this.#reader.read(this.#types);
    this.#own = undefined;
    if (found !== 'lost') return found.mark && this.follower.committed(found.changes, found.mark);
    const mark = this.#reader.skip();
    this.#types.forEach((type) => this.#read(type));
    this.follower.resumed(mark);
  }

  /** A writer in this process hands its own objects to the follower from now on, so that none is parsed back. */
  bypass(writer: Fence): void {
    if (this.#own === writer) return;
    this.catchUp();
    this.#reader.close();
    this.#own = writer;
  }

  close(): void {
    this.#reader.close();
  }

  /** Every writer starts with a new journal, and mostly no file has changed. They are then not read a second time. */
  #read(type: RecordType): void {
    const stamp = this.#files.stamp(type);
    if (stamp !== undefined && stamp === this.#stamps.get(type.name)) return;
    const documents = this.#files.list(type);
    this.#types.set(type.name, type);
    // A damaged file may be mended in place, which its folder does not show.
    this.#stamps.set(type.name, documents.some(({ damaged }) => damaged) ? undefined : stamp);
    this.follower.loaded(type, documents);
  }
}
