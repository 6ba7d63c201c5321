import type { Controller } from '../../resources/sdk/stage.ts';
import { peering } from './peering.ts';

export const controller: Controller = { name: 'network', stages: [peering] };
