import type { Controller } from '../../resources/stage.ts';
import { backendStage } from './backend.ts';

export const controller: Controller = { name: 'containers', stages: [backendStage] };
