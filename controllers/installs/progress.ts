import type { Condition } from '../../resources/conditions.ts';
import { advance } from '../../resources/machine.ts';
import type { Install, InstallState, Ledger, Migration } from '../../resources/records/install.ts';
import type { Release } from '../../resources/records/release.ts';
import { unready } from '../../resources/sighting.ts';
import type { Context } from '../../resources/stage.ts';
import { awaitedGrant } from './access.ts';
import { type Builds, buildsOf } from './builds.ts';
import { ledgerOf, thawed } from './frozen.ts';
import { awaitedLevel } from './levels.ts';
import { machine } from './machine.ts';
import { hasRun, migrationsOf } from './migrations.ts';
import { type Plan, planOf } from './plan.ts';
import { nextTurn, type Turn } from './turns.ts';

export interface Progress {
  state: InstallState;
  /** What keeps it from the next state. */
  awaited?: Condition;
  turn?: Turn;
  plan: Plan;
  builds: Builds;
  ledger: Ledger;
  migrations: Migration[];
}

/** Takes a release as far through the machine as the facts let it. */
export function progressOf(key: string, context: Context<Install>, release: Release): Progress {
  const { view, previous } = context;
  const { node } = release;
  const [plan, builds, ledger] = [planOf(view, release), buildsOf(view, release), ledgerOf(view, release.id)];
  const migrations = migrationsOf(release, ledger.epoch);
  const due = migrations.find((it) => !hasRun(ledger, it));
  const found: Pick<Progress, 'awaited' | 'turn'> = {};
  const unless = (condition: Condition | undefined): boolean => (found.awaited = condition) === undefined;
  const from = previous?.value?.revision === release.revision ? previous.state : undefined;
  const state = advance<typeof machine, InstallState>(machine, from, {
    leaving: release.leaving === true,
    suspend: release.suspend,
    unblocked: () => unless(thawed(view, release) ?? awaitedLevel(view, release)),
    prepared: () =>
      unless(
        unready(
          view,
          node,
          plan.preparing.filter(({ type }) => type === 'action'),
        ),
      ),
    installed: () =>
      unless(unready(view, node, [...plan.preparing, ...plan.installing]) ?? awaitedGrant(view, release)),
    built: () => unless(builds.awaited),
    migrated() {
      if (!unless(unready(view, node, plan.migrating) ?? (due && thawed(view, release)))) return false;
      found.turn = due && nextTurn(key, context, release, ledger, due, builds.references);
      return unless(found.turn?.condition);
    },
    started: () => unless(unready(view, node, plan.starting)),
  });
  return { state, ...found, plan, builds, ledger, migrations };
}
