import type { Digest } from '../../../resources/digest.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';

/** All that is known of the control plane's state. Any process may read; each record type has one writer. */
export interface State {
  /** An unreadable record comes back with `damaged` set, never as absent. */
  get<T>(type: RecordType<T>, key: string): Document<T> | undefined;
  keys(type: RecordType): string[];
  list<T>(type: RecordType<T>): Document<T>[];
  /** One batch, on disk when it resolves, and only then seen by watchers. Its records share a journal. */
  put(journal: string, changes: Change[], progress?: Progress): Promise<Mark>;
  /** Delivers all that there is before it returns, and then each batch in order. Gives a way to stop. */
  watch(types: RecordType[], listener: (batch: Batch) => void): () => void;
  mark(journal: string): Mark | undefined;
  content: ContentStore;
}

/** Without a document, the record is deleted. */
export interface Change {
  type: RecordType;
  key: string;
  document?: Document;
}

export interface Progress {
  /** By journal, the revisions that the writer has finished with. */
  seen?: Record<string, number>;
  /** False where only conditions and events changed, so that no stage need wait for another to see it. */
  significant?: boolean;
}

/** How far a journal has come. The revision of `resource` is the store's revision. */
export interface Mark {
  revision: number;
  seen: Record<string, number>;
}

export interface Batch {
  journal: string;
  changes: Change[];
  /** `changes` are all the records that there are, of the watched types in this journal. */
  whole?: boolean;
  /** Absent until its writer has committed once. */
  mark?: Mark;
}

export interface ContentStore {
  /** On disk when it returns. */
  put(bytes: Uint8Array): Digest;
  /** As `put` for each, with their syncs side by side. */
  putAll(all: Iterable<Uint8Array>): Promise<void>;
  get(digest: Digest): Uint8Array | undefined;
  has(digest: Digest): boolean;
}

export function nextMark(last: Mark | undefined, changed: boolean, { seen = {}, significant }: Progress = {}): Mark {
  return { revision: (last?.revision ?? 0) + (!last || (significant ?? changed) ? 1 : 0), seen };
}
