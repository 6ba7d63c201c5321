import { type Backend, membersOf } from '../../resources/records/backend.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { shapesOf } from './container-set.ts';
import { endangersData } from './data.ts';
import { drainAction } from './drain.ts';
import { hasData, isReplacedInPlace } from './exclusive.ts';
import { fetchActions, fetchFailure, isDiskFull } from './fetch.ts';
import { listenersOf, strayDials, unreplacedListeners } from './listeners.ts';
import type { Tag } from './machine.ts';
import { failureOf, type Rollout } from './rollout.ts';
import { awaySince, blockerOf } from './turns.ts';

export interface Facts {
  /** Suspended, or leaving. */
  unwanted: boolean;
  /** Its instance is being removed. */
  leaving: boolean;
  /** Its cleared release has no containers. */
  empty: boolean;
  /** A cleared release asks for something that has not been tried. */
  changed: boolean;
  /** A migration needs the data to itself. */
  halt: boolean;
  /** No other instance of the assignment is rolling out, or has failed to. */
  free: boolean;
  /** The images are there that the successors of routed, exclusive containers need. */
  fetched: boolean;
  /** One of those images cannot be had. */
  unfetchable: boolean;
  /** The proxy sends no request to an address that such a successor will take over. */
  closed: boolean;
  /** The containers that are being rolled out have all been read back, and are healthy. */
  healthy: boolean;
  /** One of them has failed. */
  broken: boolean;
  /** There are last good containers, and neither a migration nor a newer image has changed their data since. */
  canGoBack: boolean;
  /** The proxy may still send new requests to a container that is to go. */
  routed: boolean;
  /** Requests may still be under way to one. */
  busy: boolean;
}

const ENDED: unknown[] = ['ready', 'failed', 'refused'];

/** `is` tells the tags of the state that it is in, so that only what can matter there is read. */
export function observe(rollout: Rollout, is: (tag: Tag) => boolean): Facts {
  const { view, key, now, unwanted, leaving, wanted, migrated, backend } = rollout;
  const { node, good, next, drain } = backend;
  const finishing = is('finishing');
  const halt = rollout.halt && !finishing && [...membersOf(good), ...membersOf(next)].some(hasData);
  const tried = is('untried') ? undefined : (next ?? good);
  const changed = !unwanted && !halt && !finishing && wanted !== undefined && wanted.revision !== tried?.revision;
  const judged = next !== undefined && !changed && !unwanted;
  const stopping = unwanted || is('withdrawing');
  const preparing = judged && is('preparing');
  // A node that is away is told all at once, so that it catches up in one step.
  const away = (stopping || preparing) && view.derive(awaySince, node) !== undefined;
  const leadsBeyond = (staying: Backend['addresses']) => !away && strayDials(view, key, backend, staying).length > 0;
  const closed = preparing && !leadsBeyond(unreplacedListeners(view, backend));
  const seen = (shape: Shape | undefined) => shape && shapeStatus(view, node, shape).state;
  const unfetched = preparing ? fetchFailure(view, key, backend) : undefined;
  const noRoom = unfetched !== undefined && isDiskFull(unfetched);
  const ended = preparing && !noRoom && fetchActions(key, backend).every((it) => ENDED.includes(seen(it)));
  const draining = drain && is('draining');
  const drained = draining && (now >= drain.until || seen(drainAction(key, backend)) === 'ready');
  return {
    unwanted,
    leaving,
    empty: rollout.empty && !finishing,
    changed,
    halt,
    free: !is('resting') || ((changed || halt) && !blockerOf(view, key, backend, now)),
    fetched: ended || (closed && hostFetches(backend)),
    unfetchable: unfetched !== undefined && !noRoom,
    closed,
    healthy: judged && shapesOf(next).every((shape) => seen(shape) === 'ready'),
    broken: judged && failureOf(view, backend) !== undefined,
    canGoBack:
      good !== undefined && good.migrated === (migrated ?? next?.migrated) && !endangersData(backend, rollout.bound),
    routed: stopping ? leadsBeyond({}) : judged && leadsBeyond(listenersOf(view, backend, next)),
    busy: drain !== undefined && !drained && !away,
  };
}

/** Under one name, the host itself stops nothing before the successor's image is there. */
function hostFetches({ good, next }: Backend): boolean {
  const keepsName = (name: string): boolean => next?.containers[name]?.shape.id === good?.containers[name]?.shape.id;
  const replaced = Object.keys(good?.containers ?? {}).filter((name) => isReplacedInPlace(good, next, name));
  return replaced.every(keepsName) && !shapesOf(next).some(({ once }) => once);
}
