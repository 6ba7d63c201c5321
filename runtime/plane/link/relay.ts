import { Failure, messageOf } from '../../../resources/failure.ts';
import type { Call, Methods } from '../../protocol/rpc/call.ts';
import { isInStore, type Link } from './context.ts';
import { admitsCaller } from './entitlement.ts';
import { limits } from '../../protocol/link/limits.ts';
import { type NodeCall, parseNodeCall } from '../../protocol/link/messages.ts';

/** Hands a call on to a node's host, with its streams. */
export function relay(link: Link, node: string, method: string, params: unknown, call: Call): Promise<unknown> {
  const session = link.sessions.get(node);
  if (session?.ready) return session.calls.call(method, params, call);
  if (!isInStore(link, node)) throw new Failure(`There is no Node named ${node}.`, '`mesh get nodes` lists them.', 1);
  const presence = link.tables.profiles.get(node);
  if (!presence) throw new Failure(`${node} has not joined yet.`, `Make its token: mesh token create ${node}`);
  const message = `${node} has been disconnected since ${new Date(presence.since).toISOString()}.`;
  throw new Failure(message, `Check that its host runs and can reach the link: mesh describe node ${node}`);
}

/** All that a node may ask for: to run a capability that admits it. */
export function nodeMethods(link: Link, caller: string): Methods {
  let open = 0;
  return {
    async call(params: unknown, call) {
      const { node, id, args } = checked(params);
      if (!admitsCaller(link.mirrors.declarations.get(node)?.value?.declaration, id, caller)) {
        link.log.warn('call refused', { caller, node, id });
        const fix = `Check its name, and that its module lists ${caller} among its callers.`;
        throw new Failure(`${node} has no capability ${id} that admits ${caller}.`, fix, 1);
      }
      if (open >= limits.callsPerNode) {
        throw new Failure(
          `${caller} has reached the limit of ${limits.callsPerNode} calls at once.`,
          'Let one end first.',
        );
      }
      open++;
      try {
        return await relay(link, node, 'run', { id, args, caller }, call);
      } finally {
        open--;
      }
    },
  };
}

function checked(params: unknown): NodeCall {
  try {
    return parseNodeCall(params);
  } catch (error) {
    throw new Failure(`The call was refused: ${messageOf(error)}.`);
  }
}
