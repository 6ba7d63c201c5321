import type { Controller } from '../../resources/stage.ts';

export const controller: Controller = { name: 'provisions', stages: [] };
