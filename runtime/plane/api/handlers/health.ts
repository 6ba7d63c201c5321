import type { healthRoutes } from '../../../protocol/api/routes/health.ts';
import { callControl } from '../../../protocol/rpc/control.ts';
import { runTask } from '../../tasks/run.ts';
import type { Handlers } from '../context.ts';

export const healthHandlers: Handlers<typeof healthRoutes> = {
  'GET /v1/processes': async (_input, { folder }) => ({ items: await callControl(folder, 'supervisor', 'ps') }),

  async 'POST /v1/doctor'({ node }, context) {
    // Without a control plane, every node would be blamed in turn.
    await callControl(context.folder, 'supervisor', 'listen');
    return { items: await runTask('doctor', { state: context.folder, node }, context) };
  },
};
