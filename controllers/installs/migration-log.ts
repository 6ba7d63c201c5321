import { ready } from '../../resources/sdk/conditions.ts';
import {
  installs,
  installsById,
  type MigrationLog,
  migrationLogs,
  type Migration,
} from '../../resources/records/install.ts';
import { splitInstanceKey } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import type { Stage, View } from '../../resources/sdk/stage.ts';
import { isLinked } from './dependencies.ts';
import { hasRun, isLocal } from './migrations.ts';

export const migrationLogStage: Stage<MigrationLog> = {
  writes: migrationLogs,
  reads: [nodes, appIdentities, installs],
  sources: [{ type: installs, keys: migratingId }],
  reconcile(id, { view, previous }) {
    const had = previous?.value;
    // Only a purge empties it: an identity that is missing says nothing.
    const epoch = view.get(appIdentities, id)?.epoch ?? had?.epoch ?? 0;
    const value: MigrationLog = { epoch, ran: had?.epoch === epoch ? [...had.ran] : [], runners: {} };
    const before = value.ran.length;
    const all = view.find(installsById, id);
    value.ran = value.ran.map((ran) => {
      const isThis = ({ target, path }: Pick<Migration, 'target' | 'path'>): boolean =>
        target === ran.target && path === ran.path;
      const lacked = all.some(({ value: { reverts } }) => reverts?.agreed && reverts.ran.some(isThis));
      const back = all.some(({ value: { migrations } }) => migrations.includes(ran.path));
      return { ...ran, reverted: lacked || (ran.reverted && !back) || undefined };
    });
    for (const { key, value: install } of all) {
      const { migration } = install;
      if (migration?.epoch !== epoch) continue;
      const { target, path, digest, variant } = migration;
      if (migration.done && !hasRun(value, migration)) value.ran.push({ target, path, digest, variant });
      if (isLocal(migration)) continue;
      // A runner that has lost its link may be running it still, so it keeps its turn. None is chosen that way.
      const kept = had?.runners[target] === key;
      if (kept || (!value.runners[target] && isLinked(view, splitInstanceKey(key).node))) value.runners[target] = key;
    }
    const events = value.ran
      .slice(before)
      .map(({ path, target }) => ({ reason: 'Migrated', message: `${path} has run against ${target}.` }));
    return { value, events, conditions: [ready('Recorded', `Migrations run for ${id}: ${value.ran.length}.`)] };
  },
};

function migratingId(key: string, view: View): string[] {
  const install = view.get(installs, key);
  return install?.migration ? [install.id] : [];
}
