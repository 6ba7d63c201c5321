import { type Condition, notReady } from '../../resources/conditions.ts';
import { type Access, grants } from '../../resources/records/install.ts';
import { splitInstanceKey } from '../../resources/records/instance.ts';
import type { Release } from '../../resources/records/release.ts';
import type { View } from '../../resources/stage.ts';

/** By the key of its grant. */
export function accessOf({ id, bindings }: Release): Record<string, Access> {
  const entries = Object.entries(bindings).flatMap(
    ([provision, { granted, provider, providerId, database, user, password }]) => {
      const { node } = splitInstanceKey(provider);
      return granted
        ? [[`${providerId}.${node}.${user}`, { consumer: id, provision, providerId, node, database, user, password }]]
        : [];
    },
  );
  return Object.fromEntries(entries);
}

export function awaitedGrant(view: View, release: Release): Condition | undefined {
  for (const [key, { provision, providerId, password }] of Object.entries(accessOf(release))) {
    const grant = view.document(grants, key);
    if (grant?.state === 'granted' && grant.value?.password.sealed === password.sealed) continue;
    return notReady('WaitingForGrant', `${providerId} has not granted ${provision} to ${release.id} yet.`, {
      waitsFor: { type: 'grant', key },
    });
  }
  return undefined;
}
