import type { Controller } from '../../resources/sdk/stage.ts';
import { releaseStage } from './release.ts';
import { identityStage } from './identity.ts';

export const controller: Controller = { name: 'provisions', stages: [identityStage, releaseStage] };
