// Removal runs in reverse: a consumer, then its access, then its provider.
import type { RecordRef } from '../../resources/sdk/conditions.ts';
import { backends } from '../../resources/records/backend.ts';
import { grants, grantsByConsumer, grantsByProvider, installs } from '../../resources/records/install.ts';
import { type Release, usersOf } from '../../resources/records/release.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { subjectOf, subjectsOf } from './subject.ts';

/** A user that stays does not keep it: that removal was held, and the operator has confirmed it. */
export function lastUser(view: View, key: string, release: Release): RecordRef | undefined {
  const user = view.find(usersOf, key).find((it) => !subjectOf(view, it.key) && !follows(view, key, it.key));
  if (user) return { type: 'release', key: user.key };
  if (subjectsOf(view, release.id).some(({ node }) => node === release.node)) return undefined;
  return openGrant(view, view.find(grantsByProvider, `${release.id}.${release.node}`));
}

export function remainder(view: View, key: string, release: Release): RecordRef | undefined {
  if (view.document(backends, key)) return { type: 'backend', key };
  if (view.document(installs, key)) return { type: 'install', key };
  return subjectsOf(view, release.id).length > 0 ? undefined : openGrant(view, view.find(grantsByConsumer, release.id));
}

function openGrant(view: View, among: { key: string }[]): RecordRef | undefined {
  const open = among.find(({ key }) => view.document(grants, key)?.state !== 'dormant');
  return open && { type: 'grant', key: open.key };
}

/** Releases of different ages can name each other, and would then wait for each other for ever. */
function follows(view: View, key: string, other: string, seen = new Set<string>()): boolean {
  if (seen.has(other)) return false;
  seen.add(other);
  return view.find(usersOf, other).some((it) => it.key === key || follows(view, key, it.key, seen));
}
