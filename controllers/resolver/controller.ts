import type { Controller } from '../../resources/stage.ts';
import { zone } from './zone.ts';

export const controller: Controller = { name: 'resolver', stages: [zone] };
