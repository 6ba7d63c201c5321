import { installs } from '../../resources/records/install.ts';
import { instanceKey, instances, placements, removalWindows } from '../../resources/records/instance.ts';
import { profiles, requests } from '../../resources/records/link.ts';
import { nodes } from '../../resources/records/node.ts';
import { releases } from '../../resources/records/release.ts';
import { resources } from '../../resources/records/resource.ts';
import { seats } from '../../resources/records/seat.ts';
import { upstreams } from '../../resources/records/upstream.ts';
import { appIdentities } from '../../resources/records/identity.ts';
import { type Controller, sameKey, type Stage } from '../../resources/sdk/stage.ts';
import { reconcileInstance } from './instance.ts';
import { reconcilePlacement } from './placement.ts';
import { reconcileRemovalWindow } from './removal-window.ts';

const written = [resources.Assignment, resources.Module, resources.Seat, resources.Node];

const placementStage: Stage = {
  writes: placements,
  reads: [...written, nodes],
  sources: [sameKey(resources.Assignment)],
  reconcile: reconcilePlacement,
};

const instanceStage: Stage = {
  writes: instances,
  reads: [...written, requests, profiles, nodes, placements],
  feedback: [removalWindows, seats, appIdentities, releases, installs, upstreams],
  sources: [
    {
      type: placements,
      keys: (name, view) => view.get(placements, name)?.nodes.map((node) => instanceKey(name, node)) ?? [],
    },
  ],
  reconcile: reconcileInstance,
};

const removalWindowStage: Stage = {
  writes: removalWindows,
  reads: [instances],
  sources: [{ type: instances, keys: () => ['mesh'] }],
  reconcile: reconcileRemovalWindow,
};

export const controller: Controller = {
  name: 'assignments',
  stages: [placementStage, instanceStage, removalWindowStage],
};
