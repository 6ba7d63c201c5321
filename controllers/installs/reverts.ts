import { digestOf } from '../../resources/digest.ts';
import { heldCondition } from '../../resources/sdk/holds.ts';
import type { Install, MigrationLog } from '../../resources/records/install.ts';
import { requested } from '../../resources/records/link.ts';
import type { Release } from '../../resources/records/release.ts';
import type { Context } from '../../resources/sdk/stage.ts';
import type { DataStatus } from './data.ts';
import { targetOf, variantOf } from './frozen.ts';

/** Holds a release that lacks migrations which have run against its data, as after a `git revert`. They stay done. */
export function revertsOf(
  key: string,
  { view, previous, now }: Context<Install>,
  release: Release,
  migrationLog: MigrationLog,
): { reverts?: Install['reverts']; held?: DataStatus['held'] } {
  const targets = [undefined, ...Object.keys(release.bindings)].map((provision) => targetOf(release, provision));
  const lacked = migrationLog.ran.filter(
    ({ target, path, variant }) =>
      variant === variantOf(release) && targets.includes(target) && !Object.hasOwn(release.programs?.files ?? {}, path),
  );
  if (lacked.length === 0) return {};
  const ran = lacked.map(({ target, path }) => ({ target, path }));
  const had = previous?.value?.reverts;
  const id = had && digestOf(had.ran) === digestOf(ran) ? had.hold : digestOf(['revert', key, ran, now]).slice(0, 12);
  const news = lacked.filter(({ reverted }) => !reverted).map(({ path }) => path);
  if (news.length === 0 || requested(view, 'confirm', id)) return { reverts: { hold: id, ran, agreed: true } };
  const [has, stays] = news.length === 1 ? ['has', 'stays'] : ['have', 'stay'];
  const message = `${release.assignment} on ${release.node} would go back to a release without ${news.join(', ')}, which ${has} run against its data and ${stays} done`;
  const hold = { id, message };
  return { reverts: { hold: id, ran }, held: { hold, condition: heldCondition(hold, 'put the migration back') } };
}
