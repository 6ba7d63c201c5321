import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { type Backend, backends } from '../../resources/records/backend.ts';
import { installs } from '../../resources/records/install.ts';
import { resolutions } from '../../resources/records/network.ts';
import { upstreams, upstreamsByInstance } from '../../resources/records/upstream.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import { unstable } from './exits.ts';
import { fetchActions, fetchFailure, isDiskFull } from './fetch.ts';
import { shapesOf } from './container-set.ts';
import type { Rollout } from './rollout.ts';
import { blockerOf } from './turns.ts';

const MAKE_ROOM = 'Free some space on the node. The rollout goes on by itself once there is room.';

/** The `Ready` condition of each state. */
export const conditions = {
  uncleared(rollout: Rollout): Condition {
    const { key, node, backend } = rollout;
    if (rollout.resolver) {
      return notReady('Pinning', `${key} waits to run the very image that ${rollout.resolver} gets`, {
        waitsFor: { type: backends.name, key: rollout.resolver },
      });
    }
    if (backend.heldSince === undefined) return uncleared(key);
    return notReady('Resolver', `the first container waits until the runtime on ${node} has been told its resolver`, {
      waitsFor: { type: resolutions.name, key: node },
    });
  },
  queued({ view, key, backend, now }: Rollout): Condition {
    const blocker = blockerOf(view, key, backend, now);
    const waitsFor = blocker && { type: backends.name, key: blocker.key };
    return blocker?.turn === 'failed'
      ? notReady('Halted', `${key} keeps its last release, because the rollout failed at ${blocker.key}`, {
          waitsFor,
        })
      : // It names nobody, so that a thousand that wait are not written again each time the turn passes.
        notReady('Queued', `${key} keeps its last release until it is its turn to roll out`);
  },
  fetching({ view, key, node, backend }: Rollout): Condition {
    const full = fetchFailure(view, key, backend);
    if (full) return notReady('DiskFull', full.message, { fix: MAKE_ROOM, shape: { node, id: full.shape } });
    const images = fetchActions(key, backend).map(({ id }) => id);
    const message = `${node} gets the new image of ${key} while the old container still serves`;
    return notReady('Fetching', message, { shape: { node, id: images[0] ?? '' } });
  },
  closing: (rollout: Rollout): Condition => awaitingProxy(rollout, 'is stopping requests to'),
  starting({ view, key, node, backend }: Rollout): Condition {
    const { next, leftovers } = backend;

    const prerequisites = Object.values(next?.containers ?? {}).flatMap((it) => it.prerequisites);
    const blocked = leftovers.some(({ exclusive }) => exclusive) ? removing(backend) : undefined;
    const cause = blocked ?? unready(view, node, [...prerequisites, ...shapesOf(next)]) ?? uncleared(key);
    return isDiskFull(cause) ? { ...cause, reason: 'DiskFull', fix: MAKE_ROOM } : cause;
  },
  switching: (rollout: Rollout): Condition => awaitingProxy(rollout, 'is being switched to the new containers of'),
  draining: ({ key }: Rollout): Condition =>
    notReady('Draining', `requests to the old containers of ${key} are finishing`),
  running({ view, key, node, now, wanted, containers }: Rollout, _shapes: Shape[], backend: Backend): Condition {
    const running = ready('Running', `${Object.keys(backend.good?.containers ?? {}).join(', ')} running on ${node}`);
    const problem = unready(view, node, containers) ?? removing(backend) ?? unstable(backend, now)?.condition;
    return problem ?? (wanted ? running : uncleared(key));
  },
  migrating({ key }: Rollout): Condition {
    return notReady('Migrating', `the containers of ${key} that have data are stopped for a migration`, {
      waitsFor: { type: installs.name, key },
    });
  },
  rolledBack({ view, node, containers, backend: { failure } }: Rollout): Condition {
    const trouble = unready(view, node, containers);
    const outcome = trouble ? `Going back to the last good release: ${trouble.message}` : 'The last good release runs';
    return notReady('RolledBack', `the rollout failed: ${failure?.message}. ${outcome}`, {
      fix: 'Correct the assignment or its module. The next change is tried again.',
      detail: failure?.logs,
    });
  },
  failed({ view, key, node, backend, migrated }: Rollout): Condition {
    const { good, next, failure } = backend;

    const cause = unready(view, node, shapesOf(next)) ?? uncleared(key);
    const fix = cause.fix ?? 'Correct the assignment or its module. Meanwhile the host keeps trying.';
    const told = { ...cause, fix, detail: cause.detail ?? failure?.logs };
    if (!good) return told;
    if (good.migrated === (migrated ?? next?.migrated)) {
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
  },
  suspended: ({ key, backend }: Rollout): Condition =>
    removing(backend) ?? ready('Suspended', `${key} is suspended, and has no container`),
};

function uncleared(key: string): Condition {
  const waitsFor = { type: installs.name, key };
  return notReady('Uncleared', `the containers of ${key} wait for its install`, { waitsFor });
}

function removing({ node, leftovers: [first] }: Backend): Condition | undefined {
  return first && notReady('Removing', `${first.id} on ${node} is being removed`, { shape: { node, id: first.id } });
}

function awaitingProxy({ view, key, node }: Rollout, what: string): Condition {
  const [first] = view.find(upstreamsByInstance, key);
  return notReady('Switching', `the proxy on ${node} ${what} ${key}`, {
    waitsFor: first && { type: upstreams.name, key: first.key },
  });
}
