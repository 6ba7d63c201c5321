import type { Controller } from '../../resources/stage.ts';
import { authorityStage, certificateStage } from './authority.ts';
import { routeStage } from './route.ts';

export const controller: Controller = { name: 'routes', stages: [authorityStage, certificateStage, routeStage] };
