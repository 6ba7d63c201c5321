import { type LazyFacts, machineStage } from '../../resources/sdk/machine.ts';
import { backends } from '../../resources/records/backend.ts';
import { type Grant, grants, installs, installsByGrant } from '../../resources/records/install.ts';
import { active, instances } from '../../resources/records/instance.ts';
import { profiles } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { releases, releasesById } from '../../resources/records/release.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { isSameAccess } from './access.ts';
import { type Facts, grantMachine } from './grant-machine.ts';
import { type Provider, provisionerRun, type Scope } from './grant-scope.ts';
import { declaredBefore } from './earlier-release.ts';
import { isUp } from './dependencies.ts';

export const grantStage = machineStage<Grant>({
  writes: grants,
  reads: [nodes, instances, appIdentities, releases, installs],
  feedback: [profiles, backends],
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
    const newRound = grantMachine.open(from) === 'dormant';
    const scope: Scope = {
      view,
      node,
      access,
      provider,
      last: { ...access, epoch, round: had?.round ?? 0, open },
      round: (had?.round ?? 0) + (newRound ? 1 : 0),
      declared: newRound ? undefined : declaredBefore(context)[0],
      named: users.length > 0,
      closed: false,
    };
    const stateOf = (step: 'grant' | 'revoke'): string => {
      const [action] = provisionerRun(scope, step);
      return action ? shapeStatus(view, node, action).state : 'ready';
    };
    // A provider on its way out is not kept for a revoke that it cannot do. That is owed when it comes back.
    const answers = (): boolean =>
      view.get(profiles, node)?.connected === true &&
      !['failed', 'unknown', 'refused', 'conflict'].includes(stateOf('revoke'));
    const unreachable = provider?.leaving && (from === 'dormant' || !provider.up || !answers());
    const wanted = provider?.leaving ? users.some((it) => !active(view.get(instances, it.key))) : scope.named;
    const observe = (): LazyFacts<Facts> => ({
      named: scope.named,
      wanted,
      open: scope.last.open,
      present: provider !== undefined && !unreachable,
      up: provider?.up === true,
      granted: () => stateOf('grant') === 'ready',
      revoked: () => provider !== undefined && stateOf('revoke') === 'ready',
      closed: scope.closed,
    });
    const emitted = grantMachine.emit(grantMachine.settle(from, observe, scope), scope);
    return { emitted, wakeAt: scope.closed ? context.now + 1 : undefined };
  },
});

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
