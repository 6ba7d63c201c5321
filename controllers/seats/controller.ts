import { instances } from '../../resources/records/instance.ts';
import { claimedKeys, seats } from '../../resources/records/seat.ts';
import type { Controller, Stage } from '../../resources/sdk/stage.ts';
import { machine } from './machine.ts';
import { reconcileSeat } from './seat.ts';

const seatStage: Stage = {
  writes: seats,
  reads: [instances],
  sources: [{ type: instances, keys: (key, view) => claimedKeys(view.get(instances, key)) }],
  machine,
  reconcile: reconcileSeat,
};

export const controller: Controller = { name: 'seats', stages: [seatStage] };
