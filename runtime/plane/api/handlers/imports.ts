import { Failure } from '../../../../resources/failure.ts';
import { backends } from '../../../../resources/records/backend.ts';
import { declarations } from '../../../../resources/records/declaration.ts';
import { instanceKey } from '../../../../resources/records/instance.ts';
import type { importRoutes } from '../../../protocol/api/routes/imports.ts';
import type { HandOver } from '../../../protocol/link/host-calls.ts';
import { callNode } from '../../../protocol/rpc/control.ts';
import type { Context, Handlers } from '../context.ts';

export const importHandlers: Handlers<typeof importRoutes> = {
  'GET /v1/nodes/{node}/compose-projects': async ({ node }, { folder }) => ({
    items: await callNode(folder, node, 'composeProjects'),
  }),

  'GET /v1/nodes/{node}/containers/{container}': ({ node, container }, { folder }) =>
    callNode(folder, node, 'inspect', { container }),

  'GET /v1/nodes/{node}/containers/{container}/survey': ({ node, container }, context) =>
    handOver(context, node, { step: 'survey', container }),

  'POST /v1/nodes/{node}/containers/{container}/retire': ({ node, container }, context) =>
    handOver(context, node, { step: 'retire', container }),

  'POST /v1/nodes/{node}/containers/{container}/reinstate'({ node, ...request }, context) {
    // The host checks what it has. A declaration that is still on its way there would start the successor again.
    const shapes = context.state.get(declarations, node)?.value?.declaration.shapes ?? [];
    if (shapes.some((shape) => shape.type === 'container' && shape.role.startsWith(`${request.successor}/`)))
      throw new Failure(`${request.successor} is still declared`, 'Suspend its assignment first.', 1);
    return handOver(context, node, { step: 'reinstate', ...request });
  },

  'GET /v1/assignments/{assignment}/rollout': ({ assignment, node }, { state }) => ({
    failed: state.get(backends, instanceKey(assignment, node))?.state === 'failed',
  }),
};

function handOver<Result>({ folder }: Context, node: string, request: HandOver): Promise<Result> {
  return callNode(folder, node, 'handOver', request);
}
