import { Failure } from '../../../resources/failure.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';
import type { Change, ContentStore, Mark, Progress, State } from './state.ts';

/** Where the state is kept. test/runtime/plane/state/contract.ts is the test that every backing must pass. */
export interface Backing {
  /** Tells `follower` where a journal stands, and then of each batch, whoever commits it. */
  follow(journal: string, follower: Follower): Subscription;
  /** Makes the caller the journal's one writer. All earlier ones are refused from then on. */
  takeOver(journal: string): Writer;
  /**
   * Read from a copy on this machine. What was put before a commit is as durable as that commit, and can be read
   * wherever the commit is seen. Content is named by its digest, so it needs no fence.
   */
  content: ContentStore;
  /**
   * Only for a backing that can be read without waiting. Its subscriptions have told their followers by the time a
   * call returns, so nothing need be loaded ahead, and a record that nobody watches takes no memory.
   */
  direct?: Pick<State, 'get' | 'keys' | 'list' | 'mark'>;
}

export interface Follower {
  /** All the records of a type, in place of those that it had. */
  loaded(type: RecordType, documents: Document[]): void;
  /** One or more whole batches, in order. Changes to types that are not loaded may be left out. */
  committed(changes: Change[], mark: Mark): void;
  /** Batches follow from this mark: at the start, and after a gap, once all that may have changed is loaded again. */
  resumed(mark: Mark | undefined): void;
}

export interface Subscription {
  /** Delivers all that is committed so far, and all the records of those of these types that are new to it. */
  load(types: RecordType[]): void | Promise<void>;
  stop(): void;
}

export interface Writer {
  /** Higher than that of every earlier writer. What is loaded after it resolves has all of their writes. */
  token: Promise<number>;
  /**
   * Durable when it resolves, in the order of the calls, and shown to followers whole. A batch that is cut short may
   * leave some of its records, each of them whole. The revision of a writer's first batch always rises, because the
   * one before may have left such records. Rejects with `superseded`, and changes nothing, after a later `takeOver`.
   */
  commit(changes: Change[], progress?: Progress): Promise<Mark>;
}

export function superseded(journal: string): Failure {
  const failure = new Failure(
    `Another process has taken over writing the ${journal} records, so this one's write was refused.`,
    'Two control planes are using the same state. Stop one of them.',
  );
  return Object.assign(failure, { code: 'SUPERSEDED' });
}
