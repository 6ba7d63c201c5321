import type { Condition } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import type { Install, InstallState, MigrationLog, Migration } from '../../resources/records/install.ts';
import type { Release } from '../../resources/records/release.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Context } from '../../resources/sdk/stage.ts';
import { awaitedGrant } from './access.ts';
import { type Builds, buildsOf } from './builds.ts';
import { type DataStatus, dataStatusOf } from './data.ts';
import { awaitedImage, fetchActions } from './fetch.ts';
import { migrationLogOf, thawed } from './frozen.ts';
import { awaitedLevel } from './levels.ts';
import { machine } from './machine.ts';
import { hasRun, migrationsOf } from './migrations.ts';
import { type Plan, planOf } from './plan.ts';
import { revertsOf } from './reverts.ts';
import { nextTurn, type Turn } from './turns.ts';

export interface Progress {
  state: InstallState;
  /** What keeps it from the next state. */
  awaited?: Condition;
  turn?: Turn;
  plan: Plan;
  builds: Builds;
  migrationLog: MigrationLog;
  migrations: Migration[];
  data: DataStatus;
  reverts?: Install['reverts'];
  /** The hold that it is stopped by. */
  held?: DataStatus['held'];
  standsBy?: true;
  /** The actions that get its images, while it waits to take over. */
  fetches: Shape[];
}

/** Takes a release as far through the machine as the facts let it. */
export function progressOf(key: string, context: Context<Install>, release: Release): Progress {
  const { view, previous } = context;
  const { node } = release;
  const data = dataStatusOf(key, context, release);
  const [plan, builds, migrationLog] = [
    planOf(view, release, data.folder),
    buildsOf(view, release),
    migrationLogOf(view, release.id),
  ];
  const migrations = migrationsOf(release, migrationLog.epoch);
  const due = migrations.find((it) => !hasRun(migrationLog, it));
  const { reverts, held: reverting } = revertsOf(key, context, release, migrationLog);
  const fetches = data.succeeds ? fetchActions(release) : [];
  const found: Pick<Progress, 'awaited' | 'turn' | 'held' | 'standsBy'> = {};
  const unless = (condition: Condition | undefined): boolean => (found.awaited = condition) === undefined;
  const from = previous?.value?.revision === release.revision && !data.held ? previous.state : undefined;
  const state = advance<typeof machine, InstallState>(machine, from, {
    leaving: release.leaving === true,
    suspend: release.suspend,
    unblocked() {
      const refusal = data.held ? undefined : thawed(view, release);
      found.held = refusal ? undefined : (data.held ?? reverting);
      return unless(refusal ?? found.held?.condition ?? awaitedLevel(view, release));
    },
    prepared: () =>
      unless(
        (data.succeeds ? undefined : data.awaited) ??
          unready(
            view,
            node,
            plan.preparing.filter(({ type }) => type === 'action'),
          ),
      ),
    installed: () =>
      unless(unready(view, node, [...plan.preparing, ...plan.installing]) ?? awaitedGrant(view, release)),
    built() {
      if (!unless(builds.awaited ?? awaitedImage(view, node, fetches))) return false;
      found.standsBy = data.succeeds;
      return unless(data.awaited);
    },
    migrated() {
      if (!unless(unready(view, node, plan.migrating) ?? (due && thawed(view, release)))) return false;
      found.turn = due && nextTurn(key, context, release, migrationLog, due, builds.references);
      return unless(found.turn?.condition);
    },
    started: () => unless(unready(view, node, plan.starting)),
  });
  return { state, ...found, plan, builds, migrationLog, migrations, data, reverts, fetches };
}
