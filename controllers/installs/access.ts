import { type Condition, notReady } from '../../resources/sdk/conditions.ts';
import { type Access, grants } from '../../resources/records/install.ts';
import { splitInstanceKey } from '../../resources/records/instance.ts';
import type { Release } from '../../resources/records/release.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** By the key of its grant. */
export function accessOf({ id, bindings }: Release): Record<string, Access> {
  const entries = Object.entries(bindings).flatMap(
    ([provision, { granted, provider, providerId, database, user, password, dataRound }]) => {
      const { node } = splitInstanceKey(provider);
      const access = { consumer: id, provision, providerId, node, database, user, password, dataRound };
      return granted ? [[`${providerId}.${node}.${user}`, access]] : [];
    },
  );
  return Object.fromEntries(entries);
}

/** What was granted in data that has since been given up is not granted. */
export function isSameAccess(had: Access | undefined, access: Access): boolean {
  return had?.password.sealed === access.password.sealed && had.dataRound === access.dataRound;
}

export function awaitedGrant(view: View, release: Release): Condition | undefined {
  for (const [key, access] of Object.entries(accessOf(release))) {
    const { provision, providerId } = access;
    const grant = view.document(grants, key);
    if (grant?.state === 'granted' && isSameAccess(grant.value, access)) continue;
    return notReady('WaitingForGrant', `${providerId} has not granted ${provision} to ${release.id} yet.`, {
      waitsFor: { type: 'grant', key },
    });
  }
  return undefined;
}
