import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { type MigrationLog, migrationLogs } from '../../resources/records/install.ts';
import { splitInstanceKey } from '../../resources/records/instance.ts';
import { type Release, writtenAt } from '../../resources/records/release.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { defineIndex, type View } from '../../resources/sdk/stage.ts';

type Ran = Pick<MigrationLog['ran'][number], 'path' | 'digest' | 'variant' | 'reverted'> & { id: string };

export function variantOf({ module }: Release): string {
  return `${module.name}/${module.selection ?? ''}`;
}

/** The data that a release's migrations run against: a provision's, or its own on its node. */
export function targetOf(release: Release, provision?: string): string {
  const binding = provision === undefined ? undefined : release.bindings[provision]!;
  const { dataRound } = binding ?? release;
  const place = binding
    ? `${provision}/${binding.providerId}.${splitInstanceKey(binding.provider).node}/${binding.epoch}`
    : release.node;
  return dataRound ? `${place}~${dataRound}` : place;
}

/** The migration log of an id, unless it is from before a purge. */
export function migrationLogOf(view: View, id: string): MigrationLog {
  const [migrationLog, epoch] = [view.get(migrationLogs, id), view.get(appIdentities, id)?.epoch ?? 0];
  return migrationLog?.epoch === epoch ? migrationLog : { epoch, ran: [], runners: {} };
}

/**
 * Why this release would rewrite the past: a migration that has run anywhere is edited, overtaken, or
 * removed from before others. One that lacks only the last ones is an earlier release, which may be gone back to.
 */
export function changedMigration(view: View, release: Release): Condition | undefined {
  const files = release.programs?.files ?? {};
  const variant = variantOf(release);
  const own = migrationLogOf(view, release.id).ran.map((it) => ({ ...it, id: release.id }));
  const refusal = (path: string, cause: string, fix: string): Condition =>
    notReady('MigrationFrozen', `${path} of ${release.module.name} ${cause}.`, {
      fix,
      at: {
        kind: 'Module',
        name: release.module.name,
        path: [],
        file: Object.hasOwn(files, path) ? writtenAt(release.module, path) : undefined,
      },
    });
  const everywhere = view.derive(ranOf, variant);
  for (const { path, digest, id, variant: ranAs } of [...own, ...everywhere]) {
    const now = files[path]?.blob;
    if (now === digest || (now === undefined && ranAs !== variant)) continue;
    const isLast = !Object.keys(files).some((it) => folderOf(it) === folderOf(path) && numberOf(it) >= numberOf(path));
    if (now === undefined && (isLast || everywhere.some((it) => it.path === path && it.reverted))) continue;
    const restart = `To start over, delete the assignment of ${id} and its data: \`mesh purge ${id}\`.`;
    const fix = `Put it back as it was, and make the change in a new migration. ${restart}`;
    return refusal(path, `has run for ${id}, and has been ${now ? 'edited' : 'removed'} since`, fix);
  }
  for (const path of Object.keys(files)) {
    if (!path.startsWith('migrations/') || everywhere.some((it) => it.path === path)) continue;
    const later = everywhere.findLast(
      (it) => folderOf(it.path) === folderOf(path) && numberOf(it.path) > numberOf(path),
    );
    if (later)
      return refusal(
        path,
        `is numbered before ${later.path}, which has run for ${later.id}`,
        'Give it a higher number.',
      );
  }
  return undefined;
}

function ranOf(view: View, variant: string): Ran[] {
  const byPath = new Map<string, Ran>();
  for (const { key: id } of view.find(migrationLogsByVariant, variant)) {
    for (const { path, digest, variant: ranAs, reverted } of migrationLogOf(view, id).ran) {
      if (ranAs === variant && (reverted || !byPath.has(path)))
        byPath.set(path, { path, digest, variant, id, reverted });
    }
  }
  return [...byPath.values()];
}

const migrationLogsByVariant = defineIndex(migrationLogs, ({ ran }) => [...new Set(ran.map(({ variant }) => variant))]);

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/'));
}

function numberOf(path: string): number {
  return parseInt(path.slice(path.lastIndexOf('/') + 1), 10);
}
