import type { Controller } from '../../resources/sdk/stage.ts';
import { namesStage } from './names.ts';
import { nodeStage } from './node.ts';
import { settingsStage } from './settings.ts';

export const controller: Controller = { name: 'roster', stages: [settingsStage, nodeStage, namesStage] };
