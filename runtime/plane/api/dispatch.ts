// The one way to a handler, whatever the request came by.
import { contract, type Key } from '../../protocol/api/contract.ts';
import { failure } from '../../protocol/api/errors.ts';
import { roles, type Route } from '../../protocol/api/route.ts';
import type { Call } from '../../protocol/rpc/call.ts';
import type { Caller, Context } from './context.ts';
import { handlers } from './handlers.ts';

export type Invoke = (input: unknown, context: Omit<Context, 'caller'>, call?: Call) => unknown;

/** Refuses a caller whose role is too low, before any input is read. Gives the handler, which checks its input. */
export function authorize(key: Key, caller: Caller | undefined): Invoke {
  const route: Route = contract[key];
  if (!caller) throw failure('UNAUTHENTICATED', 'The request has no credential that the control plane knows.');
  if (roles.indexOf(caller.role) < roles.indexOf(route.role)) {
    throw failure('FORBIDDEN', `${key} takes the role ${route.role}, and yours is ${caller.role}.`, 'Ask an admin.');
  }
  const handler = handlers[key] as (input: unknown, context: Context, call?: Call) => unknown;
  return (input, context, call) => {
    const checked = route.input.strict().safeParse(input);
    if (checked.success) return handler(checked.data, { ...context, caller }, call);
    const problems = checked.error.issues.map(({ path, message }) =>
      [path.join('.'), message].filter(Boolean).join(': '),
    );
    throw failure(
      'BAD_INPUT',
      `The input of ${key} is wrong. ${problems.join('; ')}.`,
      '`mesh schema --api` describes it.',
    );
  };
}
