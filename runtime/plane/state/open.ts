import type { RecordType } from '../../../resources/sdk/record.ts';
import { cachedState } from './cache.ts';
import { fileBacking } from './files.ts';
import type { State } from './state.ts';

/** The state in a folder. It can put only records of the types in `writes`, and takes those over from any other writer. */
export function openState(folder: string, writes: RecordType[] = []): State {
  return cachedState(fileBacking(folder), { writes });
}

/** As `openState`, for a supervised process. Once superseded it can only do harm, so it ends with that error. */
export function openProcessState(folder: string, writes: RecordType[]): State {
  const onSuperseded = (error: unknown): void =>
    queueMicrotask(() => {
      throw error;
    });
  return cachedState(fileBacking(folder), { writes, onSuperseded });
}
