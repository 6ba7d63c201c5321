import type { Controller } from '../../resources/sdk/stage.ts';
import { seatStage } from './seat.ts';

export const controller: Controller = { name: 'seats', stages: [seatStage] };
