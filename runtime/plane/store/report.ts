import type { Problem, Resource, StoreStatus } from '../../../resources/records/resource.ts';
import type { Log } from '../../platform/log/entry.ts';
import type { Change } from '../state/state.ts';

const MOST_LINES = 10;

/** Logs what one pass changed. A pass that changed nothing is silent. */
export function report(
  log: Log,
  changes: Change[],
  before: StoreStatus | undefined,
  now: StoreStatus | undefined,
): void {
  const records = changes.flatMap(({ document }) => (document?.value as Resource | undefined) ?? []);
  const own = records.filter(({ content }) => !content?.builtIn);
  if (own.length > MOST_LINES) log.info('resources read', { count: own.length });
  for (const { kind, name, generation, deleted } of own.length > MOST_LINES ? [] : own) {
    log.info(deleted === undefined ? 'resource read' : 'resource deleted', { resource: `${kind}/${name}`, generation });
  }
  if (now?.paused && now.paused.message !== before?.paused?.message)
    log.warn('store paused', { cause: now.paused.message, fix: now.paused.fix });
  if (before?.paused && !now?.paused) log.info('store resumed');
  const idOf = ({ file, message }: Problem): string => `${file} ${message}`;
  const known = new Set(before?.problems.map(idOf));
  const fresh = new Map(
    now?.problems.filter((problem) => !known.has(idOf(problem))).map((problem) => [idOf(problem), problem]),
  );
  for (const { file, line, column, message, fix } of [...fresh.values()].slice(0, MOST_LINES)) {
    log.warn('edit refused', { at: `${file}:${line}:${column}`, cause: message, fix });
  }
}
