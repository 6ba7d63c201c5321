import { type LazyFacts, machineStage } from '../../resources/sdk/machine.ts';
import { backends } from '../../resources/records/backend.ts';
import { grants, installs } from '../../resources/records/install.ts';
import { type Admission, instances } from '../../resources/records/instance.ts';
import { requests } from '../../resources/records/link.ts';
import { nodes, settings } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { resources } from '../../resources/records/resource.ts';
import { routes } from '../../resources/records/route.ts';
import { seats } from '../../resources/records/seat.ts';
import { type AppIdentity, appIdentities } from '../../resources/records/identity.ts';
import type { View } from '../../resources/sdk/stage.ts';
import { type Facts, identityMachine } from './identity-machine.ts';
import { hasData, scopeOf } from './identity-scope.ts';
import { sourcesOf } from './secrets.ts';

export const identityStage = machineStage<AppIdentity>({
  writes: appIdentities,
  reads: [resources.Assignment, resources.Module, requests, settings, nodes, instances, seats, routes],
  feedback: [releases, installs, grants, backends],
  sources: [
    { type: instances, keys: keepingId },
    { type: backends, keys: idWithVolumes },
  ],
  machine: identityMachine,
  reconcile(id, context) {
    const from = context.previous?.state;
    const scope = scopeOf(id, context);
    const asked = scope.askedAt > (scope.had.purge?.at ?? 0);
    const observe = (): LazyFacts<Facts> => ({
      asked,
      answered: scope.answered,
      refused: () => scope.purge().refusal !== undefined,
      closed: () => !scope.purge().open,
      deleted: () => !scope.purge().undeleted,
    });
    const emitted = identityMachine.emit(identityMachine.settle(from, observe, scope), scope);
    return { emitted, events: scope.events };
  },
});

function keepsAnything(admission: Admission): boolean {
  const generates = Object.values(sourcesOf(admission)).some(
    (source) => typeof source === 'object' && 'generate' in source,
  );
  return generates || hasData(admission) || Object.keys(admission.module.spec.requires).length > 0;
}

function keepingId(key: string, view: View): string[] {
  const admitted = view.get(instances, key)?.admitted;
  return admitted && keepsAnything(admitted) ? [admitted.id] : [];
}

function idWithVolumes(key: string, view: View): string[] {
  const id = view.get(backends, key)?.volumes && view.get(instances, key)?.admitted?.id;
  return id ? [id] : [];
}
