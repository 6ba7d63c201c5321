import { deliveries } from '../../../resources/records/declaration.ts';
import { stageTypes } from '../../../resources/records/index.ts';
import { requests } from '../../../resources/records/link.ts';
import { storeStatus } from '../../../resources/records/resource.ts';
import { behind } from '../reconcile/progress.ts';
import type { Mark } from '../state/state.ts';

export type Marks = Map<string, Mark | undefined>;

/** A delivery changes with the machines, but it too must have seen the last declaration before it is believed. */
export const followed = [storeStatus, requests, ...stageTypes.filter((type) => !type.live || type === deliveries)];

/** The processes that have yet to finish with what `since` shows. The first is the one that holds the others up. */
export function laggards(marks: Marks, since: Marks): string[] {
  const journals = behind(marks, since);
  return [...new Set(followed.flatMap(({ journal, writer }) => (journals.includes(journal) ? [writer] : [])))];
}
