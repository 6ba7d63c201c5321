import type { Contract } from '../../protocol/api/contract.ts';
import type { Handlers } from './context.ts';
import { metaHandlers } from './handlers/meta.ts';
import { diffHandlers } from './handlers/diff.ts';
import { healthHandlers } from './handlers/health.ts';
import { importHandlers } from './handlers/imports.ts';
import { nodeHandlers } from './handlers/nodes.ts';
import { programHandlers } from './handlers/programs.ts';
import { purgeHandlers } from './handlers/purge.ts';
import { secretHandlers } from './handlers/secrets.ts';
import { statusHandlers } from './handlers/status.ts';

export const handlers: Handlers<Contract> = {
  ...metaHandlers,
  ...statusHandlers,
  ...diffHandlers,
  ...healthHandlers,
  ...importHandlers,
  ...nodeHandlers,
  ...programHandlers,
  ...purgeHandlers,
  ...secretHandlers,
};
