import { requests } from '../../resources/records/link.ts';
import { names, nodes, settings } from '../../resources/records/node.ts';
import { resources, storeStatus } from '../../resources/records/resource.ts';
import { routes } from '../../resources/records/route.ts';
import { seats } from '../../resources/records/seat.ts';
import { type Controller, sameKey, type Stage } from '../../resources/sdk/stage.ts';
import { reconcileNames } from './names.ts';
import { nodeStage } from './node.ts';
import { reconcileSettings } from './settings.ts';

const settingsStage: Stage = {
  writes: settings,
  reads: [storeStatus, resources.Mesh, requests],
  feedback: [nodes],
  sources: [{ type: storeStatus, keys: () => ['mesh'] }],
  reconcile: reconcileSettings,
};

const namesStage: Stage = {
  writes: names,
  reads: [settings, nodes, seats, routes],
  sources: [sameKey(settings)],
  reconcile: reconcileNames,
};

export const controller: Controller = { name: 'roster', stages: [settingsStage, nodeStage, namesStage] };
