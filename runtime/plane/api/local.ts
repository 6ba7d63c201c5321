import type { Api } from '../../protocol/api/client.ts';
import type { Key } from '../../protocol/api/contract.ts';
import { errorBodyOf, failureOf, isErrorBody } from '../../protocol/api/errors.ts';
import { DUPLEX_METHOD } from '../../protocol/api/route.ts';
import { type Call, type Methods, Multiplexer } from '../../protocol/rpc/multiplexer.ts';
import type { Served } from './context.ts';
import { authorize, type Invoke } from './dispatch.ts';

/** The handlers in the caller's own process, who can open the state and is therefore an admin. */
export function localApi(served: Served): Api {
  const invoke = (key: Key, input: unknown, signal = new AbortController().signal): unknown =>
    authorize(key, { role: 'admin' })(copy(input), { ...served, signal });
  return {
    call: async (key, input, { signal } = {}) => copy(await invoke(key, input, signal)),

    async *stream(key, input, { signal } = {}) {
      for await (const item of invoke(key, input, signal) as AsyncIterable<unknown>) yield copy(item);
    },

    async duplex(key, input, io) {
      const method = duplexMethod(authorize(key, { role: 'admin' }), served, {});
      const server: Multiplexer = new Multiplexer((frame) => queueMicrotask(() => client.receive(frame)), method);
      const client: Multiplexer = new Multiplexer((frame) => queueMicrotask(() => server.receive(frame)));
      const answer = await client.call<{ result: unknown }>(DUPLEX_METHOD, copy(input), io);
      if (isErrorBody(answer)) throw failureOf(answer);
      return copy(answer.result);
    },
  };
}

/** A frame has no room for an error's code, so an error travels as the call's result. */
export function duplexMethod(invoke: Invoke, served: Served, fromPath: object): Methods {
  return {
    async [DUPLEX_METHOD](input: object, call: Call) {
      try {
        return { result: await invoke({ ...input, ...fromPath }, { ...served, signal: call.signal }, call) };
      } catch (error) {
        return errorBodyOf(error);
      }
    },
  };
}

/** As it would have come through a socket. */
function copy(value: unknown): never {
  return JSON.parse(JSON.stringify(value ?? null)) as never;
}
