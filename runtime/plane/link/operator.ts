import { setTimeout as pause } from 'node:timers/promises';
import { Failure, messageOf } from '../../../resources/failure.ts';
import { closest } from '../../../resources/parse/suggest.ts';
import { type Request, requestKey } from '../../../resources/records/link.ts';
import { settings } from '../../../resources/records/node.ts';
import { resources, storeStatus } from '../../../resources/records/resource.ts';
import type { Methods } from '../../protocol/rpc/call.ts';
import { isInStore, type Link } from './context.ts';
import { issueToken } from './credentials.ts';
import type { Departures } from './departures.ts';
import { relay } from './relay.ts';
import type { Token } from '../../protocol/link/token.ts';

const CATCH_UP = 5000;

/** What the link offers on its socket in the state folder, which only the operator can reach. */
export function operatorMethods(link: Link, departures: Departures): Methods {
  let last = Math.max(0, ...link.tables.requests.entries().map(([, { at }]) => at));
  return {
    node: ({ node, method, params }: { node: string; method: string; params: unknown }, call) =>
      relay(link, node, method, params, call),

    async request({ kind, subject, options }: Omit<Request, 'at'>): Promise<Request> {
      const request = { kind, subject, options, at: (last = Math.max(Date.now(), last + 1)) };
      await link.tables.requests.commit(requestKey(kind, subject), request);
      link.log.info('request taken', { kind, subject });
      if (kind === 'leave') departures.check(subject);
      return request;
    },

    async token({ node, replace }: { node: string; replace: boolean }): Promise<Token> {
      await caughtUp(link, node);
      if (!isInStore(link, node)) throw unknownNode(link, node);
      return issueToken(link, node, replace);
    },

    /** Why a node's host could not leave, if it has tried. */
    departure: ({ node }: { node: string }) =>
      departures.errors.has(node) ? messageOf(departures.errors.get(node)) : null,
  };
}

/** Until this process has seen the Node as the store has it now, and the roster the Mesh, which names the link. */
async function caughtUp({ state, mirrors }: Link, node: string): Promise<void> {
  const revision = state.mark(resources.Node.journal)?.revision ?? 0;
  const seen = (): boolean =>
    mirrors.resources.get(node)?.value?.generation === state.get(resources.Node, node)?.value?.generation &&
    (state.mark(settings.journal)?.seen[resources.Mesh.journal] ?? 0) >= revision &&
    mirrors.settings.get('mesh')?.value?.link === state.get(settings, 'mesh')?.value?.link;
  for (const deadline = performance.now() + CATCH_UP; !seen() && performance.now() < deadline;) await pause(20);
}

function unknownNode(link: Link, node: string): Failure {
  const status = link.state.get(storeStatus, 'store')?.value;
  const problem = status?.problems.find(({ kind, name }) => kind === 'Node' && name === node);
  if (problem)
    return new Failure(`${problem.file}:${problem.line}:${problem.column} ${problem.message}`, problem.fix, 1);
  if (status?.paused)
    return new Failure(`There is no Node named ${node} yet. ${status.paused.message}`, status.paused.fix, 1);
  const hint = closest(
    node,
    link.mirrors.resources.keys().filter((name) => isInStore(link, name)),
  );
  const lines = ['apiVersion: mesh/v1', 'kind: Node', `metadata: {name: ${node}}`].map((line) => `\n    ${line}`);
  const fix = `Write this to nodes/${node}.yaml in ${status?.folder ?? 'the store'}, and ask again:${lines.join('')}`;
  return new Failure(`There is no Node named ${node}.${hint ? ` Did you mean "${hint}"?` : ''}`, fix, 1);
}
