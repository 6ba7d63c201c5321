import type { Controller } from '../../resources/sdk/stage.ts';
import { declarationStage } from './declaration.ts';
import { deliveryStage } from './delivery.ts';

/** It only computes, so it has no machine. It runs inside the link. */
export const controller: Controller = { name: 'declarations', stages: [declarationStage, deliveryStage] };
