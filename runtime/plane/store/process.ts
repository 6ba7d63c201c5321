import { typesWrittenBy } from '../../../resources/records/index.ts';
import { storeStatus, type StoreStatus } from '../../../resources/records/resource.ts';
import { serveControl } from '../../protocol/rpc/control.ts';
import { requireIdentity } from '../keys/identity.ts';
import type { Log } from '../../platform/log/entry.ts';
import { openProcessState } from '../state/open.ts';
import { Follower } from './follower.ts';
import { claimState, type Location } from './locate.ts';

/** The answer to `sync` on the control socket `store`. */
export interface Synced {
  /** It covers every edit that was saved before the call, unless the store is paused. */
  revision: number;
  paused?: StoreStatus['paused'];
}

export interface RunningStore {
  /** `error` is set for as long as edits cannot be saved. */
  stats(): { error?: string };
  stop(): Promise<void>;
}

/** The store process. It resolves once the store has been read for the first time. */
export async function runStore(location: Location, log: Log): Promise<RunningStore> {
  const identity = requireIdentity(location.state);
  await claimState(location);
  const state = openProcessState(location.state, typesWrittenBy('store'));
  const follower = new Follower(location.store, state, log, { identity });
  const sync = async (): Promise<Synced> => {
    await follower.sync();
    return { revision: state.mark(storeStatus.journal)?.revision ?? 0, paused: follower.paused };
  };
  const control = await serveControl(location.state, 'store', { sync });
  // A state that cannot be written has been logged, and is tried again.
  await follower.sync().catch(() => undefined);
  return {
    stats: () => ({ error: follower.error }),
    async stop() {
      await control.close();
      await follower.stop();
    },
  };
}
