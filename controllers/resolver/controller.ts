import type { Controller } from '../../resources/sdk/stage.ts';
import { resolution } from './resolution.ts';
import { zone } from './zone.ts';

export const controller: Controller = { name: 'resolver', stages: [zone, resolution] };
