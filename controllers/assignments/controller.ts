import type { Controller } from '../../resources/sdk/stage.ts';
import { instanceStage } from './instance.ts';
import { placementStage } from './placement.ts';
import { removalWindowStage } from './removal-window.ts';

export const controller: Controller = {
  name: 'assignments',
  stages: [placementStage, instanceStage, removalWindowStage],
};
