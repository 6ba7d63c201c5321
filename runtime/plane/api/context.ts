import type { Checked, DuplexKey, Key, Output, StreamKey } from '../../protocol/api/contract.ts';
import type { Role } from '../../protocol/api/route.ts';
import type { Call } from '../../protocol/rpc/call.ts';
import type { Tracker } from '../status/cache/tracker.ts';
import type { State } from '../state/state.ts';

export interface Caller {
  role: Role;
}

/** The mesh that an API serves. */
export interface Served {
  /** The store's folder. */
  store: string;
  /** The state's folder. */
  folder: string;
  /** Opened for reading. A change is asked of the process that writes it. */
  state: State;
  /** The status of the mesh, kept up to date by what changes. */
  tracker(): Tracker;
  /** The caller named no state folder, so `folder` is only where the store's would be. */
  implied?: boolean;
  /** Set where the handlers run in the caller's own process: why the control plane did not take the request. */
  fallback?: 'unreachable' | 'no answer';
}

export interface Context extends Served {
  caller: Caller;
  /** Aborted when the caller has gone. */
  signal: AbortSignal;
}

export type Handler<K extends Key> = K extends StreamKey
  ? (input: Checked<K>, context: Context) => AsyncIterable<Output<K>>
  : K extends DuplexKey
    ? (input: Checked<K>, context: Context, call: Call) => Promise<Output<K>>
    : (input: Checked<K>, context: Context) => Output<K> | Promise<Output<K>>;

/** The handlers of one file of routes: `Handlers<typeof metaRoutes>`. */
export type Handlers<Routes> = { [K in keyof Routes & Key]: Handler<K> };
