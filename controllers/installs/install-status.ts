// What the states of an install publish.
import { digestOf } from '../../resources/digest.ts';
import type { Install } from '../../resources/records/install.ts';
import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { unready } from '../../resources/sdk/shape-status.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { accessOf } from './access.ts';
import { targetOf } from './frozen.ts';
import { hasRun } from './migrations.ts';
import type { Progress } from './progress.ts';

export const values = {
  /** It asks for its grants. The release that was cleared before stays so. */
  begun(progress: Progress): Install {
    return withAccess(progress, installOf(progress, progress.had?.cleared));
  },
  /** It asks for its images too. */
  withBuilds(progress: Progress): Install {
    const value = values.begun(progress);
    return { ...value, builds: { ...value.builds, ...progress.builds.wanted } };
  },
  /** Its containers may start. */
  cleared(progress: Progress, shapes: Shape[]): Install {
    const { release, had, builds, runs } = progress;
    const value = installOf(progress, release.revision, runs() && !unconfirmed(progress, shapes));
    const earlier = value.up === release.revision ? undefined : had?.builds;
    return {
      ...withAccess(progress, value),
      halt: undefined,
      images: builds.references,
      builds: { ...earlier, ...builds.wanted },
    };
  },
  suspended: (progress: Progress): Install => installOf(progress, progress.release.revision),
};

export const conditions = {
  awaited: ({ awaited }: Progress): Condition => awaited!,
  installed(progress: Progress, shapes: Shape[]): Condition {
    const { key, node, plan, runs } = progress;
    const behind = unconfirmed(progress, shapes);
    if (behind) return behind;
    if (!runs() && plan.finally.length > 0) {
      const waitsFor = { type: 'backend', key };
      return notReady('WaitingForContainers', 'A hook runs once the containers do.', { waitsFor });
    }
    const all = `All that it installs on ${node} has been read back.`;
    return ready('Installed', shapes.length > 0 ? all : 'It has nothing to install.');
  },
  suspended: ({ release }: Progress): Condition =>
    ready('Suspended', `${release.assignment} is suspended. Its files, data and secrets stay.`),
  removing: ({ key }: Progress): Condition =>
    notReady('Removing', 'Its containers go first.', { waitsFor: { type: 'backend', key } }),
};

/** Until its containers run, the final hooks among these are an earlier release's, and do not count. */
function unconfirmed({ view, node, plan, runs }: Progress, shapes: Shape[]): Condition | undefined {
  const own = runs() ? shapes : shapes.filter(({ id }) => !plan.finally.some((hook) => hook.id === id));
  return unready(view, node, own);
}

function withAccess({ release }: Progress, value: Install): Install {
  return { ...value, grants: { ...value.grants, ...accessOf(release) } };
}

function installOf(progress: Progress, cleared: string | undefined, whollyUp = false): Install {
  const { release, had, turn, plan, migrationLog, migrations, data } = progress;
  const { id, revision } = release;
  const up = whollyUp || (had?.up === cleared && !data.value?.missing) ? cleared : undefined;
  return {
    id,
    revision,
    cleared,
    up,
    halt: progress.halt() || undefined,
    images: had?.images ?? {},
    migration: turn?.migration,
    migrated: digestOf(
      migrationLog.ran.filter(({ target }) => target === targetOf(release) || target.includes('/')),
    ).slice(0, 12),
    migrations: migrations.filter((it) => hasRun(migrationLog, it)).map(({ path }) => path),
    // Until this release is up, a rollout may go back to an earlier one, which needs its credentials and its images.
    grants: up === revision ? {} : (had?.grants ?? {}),
    builds: had?.builds ?? {},
    data: data.value,
    standsBy: progress.standsBy,
    reverts: progress.reverts,
    jobs: mapped(plan.jobs, ({ id, when }) => ({
      action: id,
      schedule: 'schedule' in when ? when.schedule : undefined,
    })),
    capabilities: mapped(plan.capabilities, ({ id }) => ({ action: id })),
  };
}

function mapped<A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
