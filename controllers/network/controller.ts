import type { Controller } from '../../resources/stage.ts';
import { peering } from './peering.ts';

export const controller: Controller = { name: 'network', stages: [peering] };
