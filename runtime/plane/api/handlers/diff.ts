import { settings } from '../../../../resources/records/node.ts';
import { ACCEPT_WITHIN } from '../../../protocol/api/client.ts';
import type { diffRoutes } from '../../../protocol/api/routes/diff.ts';
import { callControl } from '../../../protocol/rpc/control.ts';
import { runTask } from '../../tasks/run.ts';
import type { Handlers, Served } from '../context.ts';

export const diffHandlers: Handlers<typeof diffRoutes> = {
  async 'POST /v1/diff'({ folder }, context, { stdin }) {
    return runTask('diff', { state: context.folder, folder, listen: await listenOf(context) }, { ...context, stdin });
  },
};

/** Where hosts dial when the Mesh does not say. */
async function listenOf({ folder, state, fallback }: Served): Promise<string | undefined> {
  const { link, linkWritten } = state.get(settings, 'mesh')?.value ?? {};
  if (!linkWritten || fallback === 'no answer') return link;
  const signal = AbortSignal.timeout(ACCEPT_WITHIN);
  return callControl<string>(folder, 'supervisor', 'listen', undefined, { signal }).catch(() => link);
}
