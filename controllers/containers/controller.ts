import type { Controller } from '../../resources/sdk/stage.ts';
import { backendStage } from './backend.ts';

export const controller: Controller = { name: 'containers', stages: [backendStage] };
