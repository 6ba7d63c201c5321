import { type Condition, notReady, ready } from '../../resources/sdk/conditions.ts';
import { advance } from '../../resources/sdk/machine.ts';
import { provisionerAction } from '../../resources/programs.ts';
import { backends } from '../../resources/records/backend.ts';
import { type Grant, grants, type GrantState, installs, installsByGrant } from '../../resources/records/install.ts';
import { active, instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { type Release, releases, releasesById } from '../../resources/records/release.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import type { ActionShape } from '../../resources/shapes/shape.ts';
import { shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import type { Stage, View } from '../../resources/sdk/stage.ts';
import { isSameAccess } from './access.ts';
import { grantMachine } from './grant-machine.ts';
import { declaredBefore } from './held.ts';
import { isUp } from './levels.ts';

export const grantStage: Stage<Grant> = {
  writes: grants,
  reads: [nodes, instances, appIdentities, releases, installs],
  feedback: [profiles, backends],
  operates: true,
  sources: [{ type: installs, keys: (key, view) => Object.keys(view.get(installs, key)?.grants ?? {}) }],
  machine: grantMachine,
  reconcile(key, context) {
    const { view, previous } = context;
    const users = view.find(installsByGrant, key);
    const had = previous?.value;
    const asked = users.map(({ value }) => value.grants[key]!);
    const access = asked.sort((a, b) => (b.dataRound ?? 0) - (a.dataRound ?? 0))[0] ?? had;
    if (!access) return 'gone';
    const { node, providerId } = access;
    const epoch = view.get(appIdentities, providerId)?.epoch ?? 0;
    const provider = providerOf(view, providerId, node);
    const open = had?.open === true && had.epoch === epoch && view.get(nodes, node) !== undefined;
    const from = isSameAccess(had, access) ? previous?.state : undefined;
    const round = (had?.round ?? 0) + (from === undefined || from === 'dormant' ? 1 : 0);

    // Each release of the provider is asked again, since it may have started with nothing.
    const action = (step: 'grant' | 'revoke'): ActionShape | undefined =>
      provider?.release.programs?.features.provisioner[step]
        ? provisionerAction(
            provider.release,
            step,
            access,
            `${step}/${round}/${provider.up ? provider.release.revision : ''}`,
          )
        : undefined;
    const [declared] = declaredBefore(context);
    const current = (step: 'grant' | 'revoke', ...states: GrantState[]): ActionShape | undefined =>
      !provider?.up && states.some((it) => it === from) && declared?.type === 'action' ? declared : action(step);
    const [grant, revoke] = [current('grant', 'granting', 'granted'), current('revoke', 'revoking')];
    const stateOf = (shape: ActionShape | undefined): string =>
      shape ? shapeStatus(view, node, shape).state : 'ready';
    // A provider on its way out is not kept for a revoke that it cannot do. That is owed when it comes back.
    const answers = (): boolean =>
      view.get(profiles, node)?.connected === true &&
      !['failed', 'unknown', 'refused', 'conflict'].includes(stateOf(revoke));
    const hopeless = provider?.leaving && (from === 'dormant' || !provider.up || !answers());
    const wanted = provider?.leaving ? users.some((it) => !active(view.get(instances, it.key))) : users.length > 0;
    const state = advance<typeof grantMachine, GrantState>(grantMachine, from, {
      wanted,
      open,
      present: provider !== undefined && !hopeless,
      up: provider?.up === true,
      granted: stateOf(grant) === 'ready',
      revoked: provider !== undefined && stateOf(revoke) === 'ready',
    });

    const asleep = state === 'dormant' || state === 'revoked';
    const value: Grant = {
      ...access,
      epoch,
      round: state === 'dormant' ? (had?.round ?? 0) : round,
      open: state === 'dormant' ? open : !asleep,
    };
    if (asleep && !value.open && users.length === 0) return 'gone';
    if (asleep) {
      // From `revoked` it starts over on the next pass, with a new round.
      return {
        value,
        state: 'dormant',
        shapes: {},
        conditions: [dormant(value, provider, users.length > 0)],
        wakeAt: state === 'revoked' ? context.now + 1 : undefined,
      };
    }
    const shapes = [state === 'revoking' ? revoke : grant].filter((shape) => shape !== undefined);
    const condition =
      unready(view, node, shapes) ??
      ready('Granted', `${providerId} has granted ${access.provision} to ${access.consumer}.`);
    return { value, state, shapes: { [node]: shapes }, conditions: [condition] };
  },
};

interface Provider {
  key: string;
  release: Release;
  leaving: boolean;
  up: boolean;
}

/** While it is being renamed there are two of one id. */
function providerOf(view: View, id: string, node: string): Provider | undefined {
  const found = view
    .find(releasesById, id)
    .filter(({ value }) => value.node === node && !value.leaving && !value.suspend)
    .map(({ key, value }) => ({
      key,
      release: value,
      leaving: !active(view.get(instances, key)),
      up: view.derive(isUp, key),
    }));
  return found.find(({ leaving }) => !leaving) ?? found[0];
}

function dormant({ providerId, node, user }: Grant, provider: Provider | undefined, wanted: boolean): Condition {
  if (!wanted) return ready('RevokeOwed', `${user} is revoked when ${providerId} runs on ${node} again.`);
  return notReady('WaitingForProvider', `${providerId} is not up on ${node}.`, {
    waitsFor: provider && { type: 'install', key: provider.key },
  });
}
