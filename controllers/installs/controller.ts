import type { Controller } from '../../resources/sdk/stage.ts';
import { grantStage } from './grant.ts';
import { imageStage } from './image.ts';
import { installStage } from './install.ts';
import { migrationLogStage } from './migration-log.ts';

export const controller: Controller = {
  name: 'installs',
  stages: [installStage, migrationLogStage, grantStage, imageStage],
};
