import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { type Backend, backends, type BackendState } from '../../resources/records/backend.ts';
import { installs } from '../../resources/records/install.ts';
import { resolutions } from '../../resources/records/network.ts';
import { upstreams, upstreamsByInstance } from '../../resources/records/upstream.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import { unstable } from './exits.ts';
import { fetchActions, fetchFailure, isDiskFull } from './fetch.ts';
import { shapesOf } from './container-set.ts';
import type { Situation } from './rollout.ts';
import { blockerOf } from './turns.ts';

const MAKE_ROOM = 'Free some space on the node. The rollout goes on by itself once there is room.';

export function readiness(situation: Situation, state: BackendState, backend: Backend, shapes: Shape[]): Condition {
  const { view, key, now, wanted } = situation;
  const { node, good, next, failure, leftovers } = backend;
  const [leftover] = leftovers;
  const removing =
    leftover &&
    notReady('Removing', `${leftover.id} on ${node} is being removed`, { shape: { node, id: leftover.id } });
  const uncleared = notReady('Uncleared', `the containers of ${key} wait for its install`, {
    waitsFor: { type: installs.name, key },
  });
  switch (state) {
    case 'waiting':
      if (situation.resolver) {
        return notReady('Pinning', `${key} waits to run the very image that ${situation.resolver} gets`, {
          waitsFor: { type: backends.name, key: situation.resolver },
        });
      }
      if (backend.heldSince === undefined) return uncleared;
      return notReady('Resolver', `the first container waits until the runtime on ${node} has been told its resolver`, {
        waitsFor: { type: resolutions.name, key: node },
      });
    case 'queued': {
      const blocker = blockerOf(view, key, backend, now);
      const waitsFor = blocker && { type: backends.name, key: blocker.key };
      return blocker?.turn === 'failed'
        ? notReady('Halted', `${key} keeps its last release, because the rollout failed at ${blocker.key}`, {
            waitsFor,
          })
        : // It names nobody, so that a thousand that wait are not written again each time the turn passes.
          notReady('Queued', `${key} keeps its last release until it is its turn to roll out`);
    }
    case 'fetching': {
      const full = fetchFailure(view, key, backend);
      if (full) return notReady('DiskFull', full.message, { fix: MAKE_ROOM, shape: { node, id: full.shape } });
      const images = fetchActions(key, backend).map(({ id }) => id);
      const message = `${node} gets the new image of ${key} while the old container still serves`;
      return notReady('Fetching', message, { shape: { node, id: images[0] ?? '' } });
    }
    case 'starting': {
      const prerequisites = Object.values(next?.containers ?? {}).flatMap((it) => it.prerequisites);
      const blocked = leftovers.some(({ exclusive }) => exclusive) ? removing : undefined;
      const cause = blocked ?? unready(view, node, [...prerequisites, ...shapesOf(next)]) ?? uncleared;
      return isDiskFull(cause) ? { ...cause, reason: 'DiskFull', fix: MAKE_ROOM } : cause;
    }
    case 'switching':
    case 'closing':
    case 'withdrawing': {
      const [first] = view.find(upstreamsByInstance, key);
      const what = state === 'switching' ? 'is being switched to the new containers of' : 'is stopping requests to';
      return notReady('Switching', `the proxy on ${node} ${what} ${key}`, {
        waitsFor: first && { type: upstreams.name, key: first.key },
      });
    }
    case 'draining':
    case 'emptying':
      return notReady('Draining', `requests to the old containers of ${key} are finishing`);
    case 'running': {
      const running = ready('Running', `${Object.keys(good?.containers ?? {}).join(', ')} running on ${node}`);
      return (
        unready(view, node, shapes) ?? removing ?? unstable(backend, now)?.condition ?? (wanted ? running : uncleared)
      );
    }
    case 'halted':
      return notReady('Migrating', `the containers of ${key} that have data are stopped for a migration`, {
        waitsFor: { type: installs.name, key },
      });
    case 'rolledBack': {
      const trouble = unready(view, node, shapes);
      const outcome = trouble
        ? `Going back to the last good release: ${trouble.message}`
        : 'The last good release runs';
      return notReady('RolledBack', `the rollout failed: ${failure?.message}. ${outcome}`, {
        fix: 'Correct the assignment or its module. The next change is tried again.',
        detail: failure?.logs,
      });
    }
    case 'failed': {
      const cause = unready(view, node, shapesOf(next)) ?? uncleared;
      const fix = cause.fix ?? 'Correct the assignment or its module. Meanwhile the host keeps trying.';
      const told = { ...cause, fix, detail: cause.detail ?? failure?.logs };
      if (!good) return told;
      if (good.migrated === (situation.migrated ?? next?.migrated)) {
        return {
          ...told,
          reason: 'FailedOnData',
          message: `${cause.message}. ${backend.newerImage} may have changed the data, so it does not go back`,
          fix: 'It is left to run, and is ready once it is healthy. To start the older image on this data, undo the edit.',
        };
      }
      return {
        ...told,
        reason: 'FailedAfterMigration',
        message: `${cause.message}. A migration has run, so it does not go back`,
      };
    }
    case 'stopped':
      return removing ?? ready('Suspended', `${key} is suspended, and has no container`);
  }
}
