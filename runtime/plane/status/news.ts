import { deliveries } from '../../../resources/records/declaration.ts';
import { requests } from '../../../resources/records/link.ts';
import { defineRecord, type RecordType } from '../../../resources/sdk/record.ts';
import { storeStatus } from '../../../resources/records/resource.ts';
import { behind } from '../reconcile/progress.ts';
import type { Mark, State } from '../state/state.ts';
import { recordTypes, stageTypes } from '../../cli/describe/record-types.ts';

export type Marks = Map<string, Mark | undefined>;

/** A delivery changes with the machines, but it too must have seen the last declaration before it is believed. */
const followed = [storeStatus, requests, ...stageTypes.filter((type) => !type.live || type === deliveries)];

export function marksOf(state: State): Marks {
  return new Map(followed.map(({ journal }) => [journal, state.mark(journal)]));
}

/** The processes that have yet to finish with what `since` shows. The first is the one that holds the others up. */
export function laggards(marks: Marks, since: Marks): string[] {
  const journals = behind(marks, since);
  return [...new Set(followed.flatMap(({ journal, writer }) => (journals.includes(journal) ? [writer] : [])))];
}

/** Tells when any process commits, at a cost that does not grow with the mesh. */
export class News {
  readonly marks: Marks = new Map(followed.map(({ journal }) => [journal, undefined]));
  readonly stop: () => void;
  #fresh = false;
  #wake: (() => void) | undefined;

  constructor(state: State) {
    this.stop = state.watch(
      [...new Set(recordTypes.map(({ journal }) => journal))].map(onlyMarks),
      ({ journal, mark }) => {
        if (this.marks.has(journal)) this.marks.set(journal, mark);
        this.tell();
      },
    );
    this.#fresh = false;
  }

  tell(): void {
    this.#fresh = true;
    this.#wake?.();
  }

  /** Resolves once there has been news since the last call, or after this many milliseconds. */
  async next(patience: number): Promise<void> {
    if (!this.#fresh) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => (timer = setTimeout((this.#wake = resolve), Math.max(patience, 0))));
      clearTimeout(timer);
    }
    this.#fresh = false;
  }

  /** Gives the processes that had not finished with `since` by the deadline, which is on `performance.now`'s clock. */
  async catchUp(since: Marks, deadline: number): Promise<string[]> {
    for (;;) {
      const late = laggards(this.marks, since);
      if (late.length === 0 || performance.now() >= deadline) return late;
      await this.next(deadline - performance.now());
    }
  }
}

/** A type without records: watching it reads a journal's marks and nothing else. */
function onlyMarks(journal: string): RecordType {
  return defineRecord({ name: `${journal}-marks`, rank: 0, writer: 'nobody', journal });
}
