import { type Condition, notReady, ready } from '../../resources/conditions.ts';
import { digestOf } from '../../resources/digest.ts';
import { advance } from '../../resources/machine.ts';
import { backends } from '../../resources/records/backend.ts';
import { grants, images, type Install, installs, type InstallState, ledgers } from '../../resources/records/install.ts';
import { nodes } from '../../resources/records/node.ts';
import { type Release, releases } from '../../resources/records/release.ts';
import { vaults } from '../../resources/records/vault.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { unready } from '../../resources/sighting.ts';
import { type Context, type Outcome, sameKey, type Stage, type Step } from '../../resources/stage.ts';
import { accessOf, awaitedGrant } from './access.ts';
import { buildsOf } from './builds.ts';
import { ledgerOf, thawed } from './frozen.ts';
import { awaitedLevel, containersRun } from './levels.ts';
import { machine } from './machine.ts';
import { hasRun, migrationsOf } from './migrations.ts';
import { PHASES, planOf } from './plan.ts';
import { declaredBefore, nextTurn, runningTurn, type Turn } from './progress.ts';

export const installStage: Stage<Install> = {
  writes: installs,
  reads: [nodes, vaults, releases],
  feedback: [ledgers, grants, images, backends],
  operates: true,
  sources: [sameKey(releases)],
  machine,
  reconcile(key, context): Step<Install> {
    const { view, previous } = context;
    const release = view.get(releases, key);
    if (!release) return view.document(releases, key) && previous?.value ? {} : 'gone';
    const running = runningTurn(context, release.node, ledgerOf(view, release.id));
    // A removal does not wait for it: an interrupted migration runs again.
    if (running && (running.migration.done || !release.leaving)) {
      return { value: { ...previous!.value!, migration: running.migration }, conditions: [running.condition] };
    }
    return release.leaving && !previous?.value ? 'gone' : install(key, context, release);
  },
};

function install(key: string, context: Context<Install>, release: Release): Step<Install> {
  const { view, previous } = context;
  const { node, revision } = release;
  const had = previous?.value;
  const [plan, builds, ledger] = [planOf(view, release), buildsOf(view, release), ledgerOf(view, release.id)];
  const migrations = migrationsOf(release, ledger.epoch);
  const due = migrations.find((it) => !hasRun(ledger, it));
  let awaited = undefined as Condition | undefined;
  let turn = undefined as Turn | undefined;
  const unless = (condition: Condition | undefined): boolean => (awaited = condition) === undefined;
  const state = advance<typeof machine, InstallState>(machine, had?.revision === revision ? previous?.state : undefined, {
    leaving: release.leaving === true,
    suspend: release.suspend,
    unblocked: () => unless(thawed(view, release) ?? awaitedLevel(view, release)),
    prepared: () => unless(unready(view, node, plan.preparing.filter(({ type }) => type === 'action'))),
    installed: () => unless(unready(view, node, [...plan.preparing, ...plan.installing]) ?? awaitedGrant(view, release)),
    built: () => unless(builds.awaited),
    migrated() {
      if (!unless(unready(view, node, plan.migrating) ?? (due && thawed(view, release)))) return false;
      turn = due && nextTurn(key, context, release, ledger, due, builds.references);
      return unless(turn?.condition);
    },
    started: () => unless(unready(view, node, plan.starting)),
  });
  if (state === 'removing') return removing(key, context);

  const reached = PHASES.slice(0, PHASES.findIndex((phase) => phase === state) + 1);
  const installed = state === 'installed';
  const runs = installed && (had?.up === revision || containersRun(view, key, release));
  const current = [...reached.flatMap((phase) => plan[phase]), ...(runs ? plan.finally : []), ...(turn?.shapes ?? [])];
  // What was stopped for a migration cannot be trusted with the data again, so it stays so until a release is installed.
  const halt = !installed && (turn?.halt || had?.halt) ? true : undefined;
  const shapes = withHeld(current, declaredBefore(context).filter((shape) => stays(shape, state, halt, plan.finally)));
  if (installed) awaited = unready(view, node, current);
  const cleared = installed || state === 'suspended' ? revision : had?.cleared;
  const up = runs && !awaited ? revision : had?.up === cleared ? cleared : undefined;
  const moved = up === revision;
  const ran = migrations.filter((it) => hasRun(ledger, it));
  const value: Install = {
    ...{ id: release.id, revision, cleared, up, halt, migration: turn?.migration },
    images: installed ? builds.references : (had?.images ?? {}),
    migrated: digestOf(ledger.ran.filter(({ target }) => target === node || target.includes('/'))).slice(0, 12),
    migrations: ran.map(({ path }) => path),
    grants: { ...(moved ? {} : had?.grants), ...(state === 'suspended' ? {} : accessOf(release)) },
    builds: { ...(installed && moved ? {} : had?.builds), ...(reached.includes('building') ? builds.wanted : {}) },
    jobs: mapped(plan.jobs, ({ id, when }) => ({ action: id, schedule: 'schedule' in when ? when.schedule : undefined })),
    capabilities: mapped(plan.capabilities, ({ id }) => ({ action: id })),
  };
  return { value, state, shapes: { [node]: shapes }, conditions: [awaited ?? settled(key, release, shapes, !runs && plan.finally.length > 0)] };
}

/** What an earlier release declared stays until this one is installed, but for what must not run now. */
function stays(shape: Shape, state: InstallState, halt: boolean | undefined, later: Shape[]): boolean {
  if (state === 'installed') return later.some(({ id }) => id === shape.id);
  const called = shape.type === 'action' && !('once' in shape.when);
  const daemon = shape.type === 'service' && shape.run !== undefined;
  if (shape.type === 'action' && /^action:[^/]+\/migrations\//.test(shape.id)) return false;
  return !((state === 'suspended' || halt) && (called || daemon));
}

/** A held shape cannot need one that has been dropped. */
function withHeld(current: Shape[], held: Shape[]): Shape[] {
  const byId = new Map([...held, ...current].map((shape) => [shape.id, shape]));
  return [...byId.values()].map((shape) =>
    shape.needs?.some(({ id }) => !byId.has(id)) ? { ...shape, needs: shape.needs.filter(({ id }) => byId.has(id)) } : shape,
  );
}

function removing(key: string, { view }: Context<Install>): Outcome<Install> | 'gone' {
  if (!view.document(backends, key)) return 'gone';
  return { state: 'removing', conditions: [notReady('Removing', 'Its containers go first.', { waitsFor: { type: 'backend', key } })] };
}

function settled(key: string, release: Release, shapes: Shape[], hookOwed: boolean): Condition {
  if (release.suspend) return ready('Suspended', `${release.assignment} is suspended. Its files, data and secrets stay.`);
  if (hookOwed) return notReady('WaitingForContainers', 'A hook runs once the containers do.', { waitsFor: { type: 'backend', key } });
  return ready('Installed', shapes.length > 0 ? `All that it installs on ${release.node} has been read back.` : 'It has nothing to install.');
}

function mapped<A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
