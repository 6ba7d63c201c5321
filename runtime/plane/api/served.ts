import type { Location } from '../../protocol/location.ts';
import { followFiles } from '../state/follow.ts';
import { openState } from '../state/open.ts';
import { Tracker } from '../status/cache/tracker.ts';
import type { Served } from './context.ts';

/** Opens nothing until a handler needs it. */
export function servedAt({ store, state: folder }: Location): Served {
  const state = openState(folder);
  let tracker: Tracker | undefined;
  return { store, folder, state, tracker: () => (tracker ??= new Tracker(state, followFiles(folder))) };
}
