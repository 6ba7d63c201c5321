import type { Controller } from '../../resources/stage.ts';
import { installStage } from './install.ts';

export const controller: Controller = { name: 'installs', stages: [installStage] };
