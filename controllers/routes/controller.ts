import type { Controller } from '../../resources/sdk/stage.ts';
import { authorityStage } from './authority.ts';
import { certificateStage } from './certificate.ts';
import { issuanceStage } from './issuance.ts';
import { proxyStage } from './proxy.ts';
import { routeStage } from './route.ts';
import { trustStage } from './trust.ts';
import { upstreamStage } from './upstream.ts';

export const controller: Controller = {
  name: 'routes',
  stages: [authorityStage, certificateStage, routeStage, trustStage, proxyStage, issuanceStage, upstreamStage],
};
