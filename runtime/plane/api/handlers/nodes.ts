import { declarations } from '../../../../resources/records/declaration.ts';
import { credentials, reports } from '../../../../resources/records/link.ts';
import type { FailingPackage, nodeRoutes } from '../../../protocol/api/routes/nodes.ts';
import { callNode } from '../../../protocol/rpc/control.ts';
import { callWhenUp } from '../../../protocol/rpc/retry.ts';
import type { State } from '../../state/state.ts';
import type { Handlers } from '../context.ts';
import { leave } from './leave.ts';

export const nodeHandlers: Handlers<typeof nodeRoutes> = {
  async 'POST /v1/nodes/{node}/tokens'({ node, replace }, { folder }) {
    // The store is read first, so a Node that was saved a moment ago counts.
    await callWhenUp(folder, 'store', 'sync');
    return callWhenUp(folder, 'link', 'token', { node, replace });
  },

  'POST /v1/nodes/{node}/leave': leave,

  'POST /v1/nodes/{node}/rescue': ({ node }, { folder }) => callNode(folder, node, 'rescue', {}),

  'GET /v1/nodes/{node}/setup': ({ node }, { state }) => ({
    joined: Boolean(state.get(credentials, node)?.value?.joined),
    failingPackages: failingPackages(state, node),
  }),
};

function failingPackages(state: State, node: string): FailingPackage[] {
  const said = state.get(reports, node)?.value?.shapes ?? {};
  const shapes = state.get(declarations, node)?.value?.declaration.shapes ?? [];
  return shapes.flatMap(({ id, type, digest }) => {
    const report = said[id];
    if (type !== 'package' || report?.digest !== digest || report.state !== 'failed') return [];
    return [{ id, failures: report.facts?.failures ?? 1, message: report.message, fix: report.fix }];
  });
}
