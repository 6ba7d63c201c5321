import type { Condition } from '../../resources/sdk/conditions.ts';
import type { LazyFacts } from '../../resources/sdk/machine.ts';
import { backends } from '../../resources/records/backend.ts';
import type { Install, MigrationLog, Migration } from '../../resources/records/install.ts';
import type { Release } from '../../resources/records/release.ts';
import type { ActionShape, Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Context, View } from '../../resources/sdk/stage.ts';
import { awaitedGrant } from './access.ts';
import { type Builds, buildsOf } from './builds.ts';
import { type DataStatus, dataStatusOf } from './data.ts';
import { awaitedImage, fetchActions } from './fetch.ts';
import { migrationLogOf, changedMigration } from './frozen.ts';
import { declaredBefore } from './earlier-release.ts';
import { awaitedDependency, containersRun } from './dependencies.ts';
import type { Facts } from './machine.ts';
import { hasRun, migrationsOf } from './migrations.ts';
import { type Plan, planOf } from './plan.ts';
import { revertsOf } from './reverts.ts';
import { nextTurn, type Turn } from './migration-turn.ts';

/** What a release needs installed, and how far that has come. */
export interface Progress {
  view: View;
  key: string;
  node: string;
  release: Release;
  had?: Install;
  /** The shapes that are declared now. */
  before: Shape[];
  /** What keeps it from the next state. */
  awaited?: Condition;
  turn?: Turn;
  plan: Plan;
  builds: Builds;
  migrationLog: MigrationLog;
  migrations: Migration[];
  data: DataStatus;
  reverts?: Install['reverts'];
  /** The hold on going back across a migration. */
  reverting?: DataStatus['held'];
  /** The hold that it is stopped by. */
  held?: DataStatus['held'];
  standsBy?: true;
  /** The actions that get its images, while it waits to take over. */
  fetches: ActionShape[];
  /** Its containers run. */
  runs(): boolean;
  /** What was stopped for a migration cannot be trusted with the data again, so it stays so until a release is installed. */
  halt(): boolean;
}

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
  const { reverts, held: reverting } = revertsOf(key, context, release, migrationLog);
  const had = previous?.value;
  const progress: Progress = {
    view,
    key,
    node,
    release,
    had,
    plan,
    builds,
    migrationLog,
    migrations,
    data,
    reverts,
    reverting,
    before: declaredBefore(context),
    fetches: data.succeeds ? fetchActions(release) : [],
    runs: () => had?.up === release.revision || containersRun(view, key, release),
    halt: () => Boolean(progress.turn?.halt || had?.halt || data.value?.missing),
  };
  return progress;
}

/** A fact that is asked notes in `progress` what it waits for. */
export function observe(progress: Progress, context: Context<Install>): LazyFacts<Facts> {
  const { view, key, node, release, plan, builds, migrationLog, migrations, data, reverting, fetches } = progress;
  const due = migrations.find((it) => !hasRun(migrationLog, it));
  const unless = (condition: Condition | undefined): boolean => (progress.awaited = condition) === undefined;
  return {
    leaving: release.leaving === true,
    suspend: release.suspend,
    removed: () => !view.document(backends, key),
    unblocked() {
      const refusal = data.held ? undefined : changedMigration(view, release);
      progress.held = refusal ? undefined : (data.held ?? reverting);
      return unless(refusal ?? progress.held?.condition ?? awaitedDependency(view, release));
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
      progress.standsBy = data.succeeds;
      return unless(data.awaited);
    },
    migrated() {
      if (!unless(unready(view, node, plan.migrating) ?? (due && changedMigration(view, release)))) return false;
      progress.turn = due && nextTurn(key, context, release, migrationLog, due, builds.references);
      return unless(progress.turn?.condition);
    },
    started: () => unless(unready(view, node, plan.starting)),
  };
}
