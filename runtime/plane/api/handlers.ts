import type { Contract } from '../../protocol/api/contract.ts';
import type { Handlers } from './context.ts';
import { metaHandlers } from './handlers/meta.ts';

export const handlers: Handlers<Contract> = {
  ...metaHandlers,
};
