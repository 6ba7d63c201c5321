import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { digestOf } from '../../resources/digest.ts';
import { backends } from '../../resources/records/backend.ts';
import { grants, images, type Install, installs, migrationLogs } from '../../resources/records/install.ts';
import { instances } from '../../resources/records/instance.ts';
import { requests } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { type Release, releases } from '../../resources/records/release.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import { type Context, sameKey, type Stage, type Step } from '../../resources/sdk/stage.ts';
import { accessOf } from './access.ts';
import { migrationLogOf, targetOf } from './frozen.ts';
import { declaredBefore, withHeld } from './held.ts';
import { containersRun } from './levels.ts';
import { machine } from './machine.ts';
import { hasRun } from './migrations.ts';
import { phasesUpTo } from './plan.ts';
import { progressOf } from './progress.ts';
import { runningTurn } from './turns.ts';

export const installStage: Stage<Install> = {
  writes: installs,
  reads: [requests, nodes, instances, appIdentities, releases],
  feedback: [migrationLogs, grants, images, backends],
  operates: true,
  sources: [sameKey(releases)],
  machine,
  reconcile(key, context): Step<Install> {
    const { view, previous } = context;
    const release = view.get(releases, key);
    if (!release) return view.document(releases, key) && previous?.value ? {} : 'gone';
    const running = runningTurn(context, release.node, migrationLogOf(view, release.id));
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
  const progress = progressOf(key, context, release);
  const { state, awaited, turn, plan, builds, migrationLog, migrations, data, held } = progress;
  if (state === 'removing') {
    if (!view.document(backends, key)) return 'gone';
    return {
      state,
      conditions: [notReady('Removing', 'Its containers go first.', { waitsFor: { type: 'backend', key } })],
    };
  }

  const [reached, installed] = [phasesUpTo(state), state === 'installed'];
  const runs = installed && (had?.up === revision || containersRun(view, key, release));
  const current = [...reached.flatMap((phase) => plan[phase]), ...(runs ? plan.finally : []), ...(turn?.shapes ?? [])];
  // In every state, since its host is to know at all times which data it should find.
  if (data.folder) current.push(data.folder);
  if (state === 'building') current.push(...progress.fetches);
  // What was stopped for a migration cannot be trusted with the data again, so it stays so until a release is installed.
  const halt = !installed && (turn?.halt || had?.halt || data.value?.missing) ? true : undefined;
  const shapes = withHeld(current, declaredBefore(context), {
    only: installed ? plan.finally : undefined,
    stopped: halt || state === 'suspended',
  });
  const trouble = installed ? unready(view, node, current) : awaited;
  const cleared = installed || state === 'suspended' ? revision : had?.cleared;
  const up = (runs && !trouble) || (had?.up === cleared && !data.value?.missing) ? cleared : undefined;
  // Until this release is up, a rollout may go back to an earlier one, which needs its credentials and its images.
  const earlier = up === revision ? undefined : had;
  const value: Install = {
    id: release.id,
    revision,
    cleared,
    up,
    halt,
    images: installed ? builds.references : (had?.images ?? {}),
    migration: turn?.migration,
    migrated: digestOf(
      migrationLog.ran.filter(({ target }) => target === targetOf(release) || target.includes('/')),
    ).slice(0, 12),
    migrations: migrations.filter((it) => hasRun(migrationLog, it)).map(({ path }) => path),
    grants: { ...earlier?.grants, ...(state === 'suspended' ? {} : accessOf(release)) },
    builds: { ...(installed ? earlier : had)?.builds, ...(reached.includes('building') ? builds.wanted : {}) },
    data: data.value,
    standsBy: progress.standsBy,
    reverts: progress.reverts,
    jobs: mapped(plan.jobs, ({ id, when }) => ({
      action: id,
      schedule: 'schedule' in when ? when.schedule : undefined,
    })),
    capabilities: mapped(plan.capabilities, ({ id }) => ({ action: id })),
  };
  const condition = trouble ?? settled(key, release, shapes.length > 0, !runs && plan.finally.length > 0);
  return {
    value,
    state,
    shapes: { [node]: shapes },
    conditions: [condition],
    holds: held && [held.hold],
    wakeAt: held?.wakeAt,
  };
}

function settled(key: string, release: Release, anything: boolean, hookOwed: boolean): Condition {
  if (release.suspend)
    return ready('Suspended', `${release.assignment} is suspended. Its files, data and secrets stay.`);
  if (hookOwed)
    return notReady('WaitingForContainers', 'A hook runs once the containers do.', {
      waitsFor: { type: 'backend', key },
    });
  return ready(
    'Installed',
    anything ? `All that it installs on ${release.node} has been read back.` : 'It has nothing to install.',
  );
}

function mapped<A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
