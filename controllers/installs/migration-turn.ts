import { understands } from '../../resources/capability.ts';
import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { daemonName, programActionId } from '../../resources/programs.ts';
import { backends } from '../../resources/records/backend.ts';
import { type Install, type Migration, type MigrationLog, migrationLogs } from '../../resources/records/install.ts';
import { reports } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import type { Release } from '../../resources/records/release.ts';
import type { TemporaryRun } from '../../resources/shapes/container.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import { shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import type { Context, View } from '../../resources/sdk/stage.ts';
import { declaredBefore } from './earlier-release.ts';
import { hasRun, isLocal, migrationShapes } from './migrations.ts';

export interface Turn {
  migration: NonNullable<Install['migration']>;
  halt: boolean;
  shapes: Shape[];
  condition: Condition;
}

/**
 * The migration that was started and is not in the log yet. It is seen to its end whatever has changed meanwhile,
 * so that one that has run is never forgotten. One that has failed gives way to the release as it is now.
 */
export function runningTurn(context: Context<Install>, node: string, migrationLog: MigrationLog): Turn | undefined {
  const had = context.previous?.value;
  if (!had?.migration || hasRun(migrationLog, had.migration) || had.migration.epoch !== migrationLog.epoch)
    return undefined;
  const { migration } = had;
  const action = declaredBefore(context).find(({ id }) => id === programActionId(had.id, migration.path));
  if (!action) return undefined;
  const { state } = shapeStatus(context.view, node, action);
  if (!migration.done && !['ready', 'applying', 'pending'].includes(state)) return undefined;
  const done = migration.done || state === 'ready' || undefined;
  const condition = notReady('Migrating', `${migration.path} is running on ${node}.`, {
    shape: { node, id: action.id },
  });
  const mounted = declaredBefore(context).filter(({ id }) => action.needs?.some((need) => need.id === id));
  return { migration: { ...migration, done }, halt: had.halt === true, shapes: [...mounted, action], condition };
}

export function nextTurn(
  key: string,
  context: Context<Install>,
  release: Release,
  migrationLog: MigrationLog,
  migration: Migration,
  images: Install['images'],
): Turn {
  const { view } = context;
  const halt = isLocal(migration);
  const waiting = (condition: Condition): Turn => ({ migration, halt, shapes: [], condition });
  const runner = halt ? key : migrationLog.runners[migration.target];
  if (runner !== key) {
    const message = `${migration.path} runs on one node for all${runner ? `, in ${runner}` : ''}.`;
    return waiting(
      notReady('Migrating', message, {
        waitsFor: runner ? { type: 'install', key: runner } : { type: migrationLogs.name, key: release.id },
      }),
    );
  }
  const occupied = halt ? occupant(key, context, release) : undefined;
  if (occupied) return waiting(occupied);
  const shapes = migrationShapes(release, migration, images, pinOf(view, key, release));
  const condition = unready(view, release.node, shapes) ?? notReady('Migrating', `${migration.path} has run.`);
  if (shapeStatus(view, release.node, shapes.at(-1)!).state !== 'failed') return { migration, halt, shapes, condition };
  const stopped = halt ? ' Until then, what uses the data stays stopped.' : '';
  const fix = `Correct ${migration.path} in the module ${release.module.name}, or take it out.${stopped}`;
  return { migration, halt, shapes, condition: { ...condition, fix } };
}

/** A migration runs in the image that its container is pinned to, if that has run before. */
function pinOf(
  view: View,
  key: string,
  { node, programs, containers }: Release,
): Pick<TemporaryRun, 'pin'> | undefined {
  if (!understands(view.get(nodes, node)?.facts)) return undefined;
  const image = containers[programs?.migrations.container ?? '']?.run.image;
  const pin = view.get(backends, key)?.pins?.find((it) => it.image === image);
  return { pin: pin && { id: pin.id, digest: pin.digest, optional: pin.optional } };
}

/** What is still running on the data that a migration needs to itself. */
function occupant(key: string, context: Context<Install>, { id, node }: Release): Condition | undefined {
  const { view } = context;
  const daemon = shapeId.service(daemonName(id));
  const state = view.get(reports, node)?.shapes[daemon]?.state;
  if (state && state !== 'removed')
    return notReady('Stopping', 'The daemon stops before the migration.', { shape: { node, id: daemon } });
  const backend = view.get(backends, key);
  if (!context.previous?.value?.cleared || !backend || backend.halted) return undefined;
  return notReady('Stopping', 'The containers that use the data stop before the migration.', {
    waitsFor: { type: 'backend', key },
  });
}
