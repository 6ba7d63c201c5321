import { type Context as HonoContext, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { z } from 'zod';
import { codeOf, isFailure } from '../../../resources/failure.ts';
import { contract, type Key } from '../../protocol/api/contract.ts';
import { errorBodyOf, failure } from '../../protocol/api/errors.ts';
import { FRAMES, partsOf, type Route } from '../../protocol/api/route.ts';
import type { Methods } from '../../protocol/rpc/call.ts';
import type { Caller, Served } from './context.ts';
import { authorize } from './dispatch.ts';
import { duplexMethod } from './local.ts';

/** What a listener knows of a request that the request cannot say itself. */
export interface Connection {
  caller?: Caller;
  /** It asks for an upgrade, and its body is therefore not read. */
  upgrading?: boolean;
  /** Present if that upgrade is to frames. Takes the connection over. */
  upgrade?(methods: Methods): void;
}

type Request = HonoContext<{ Bindings: Connection }>;

const LARGEST_BODY = 16 * 1024 * 1024;
const STATUSES: Record<string, ContentfulStatusCode> = {
  BAD_INPUT: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  NO_ROUTE: 404,
  TOO_LARGE: 413,
  UPGRADE_REQUIRED: 426,
  NOT_RUNNING: 503,
  CONNECTION_LOST: 503,
};

export function createApp(served: Served): Hono<{ Bindings: Connection }> {
  const app = new Hono<{ Bindings: Connection }>();
  const limit = bodyLimit({
    maxSize: LARGEST_BODY,
    onError() {
      throw failure('TOO_LARGE', `The request is larger than ${LARGEST_BODY / 2 ** 20} MiB.`);
    },
  });
  for (const key of Object.keys(contract) as Key[]) {
    const { method, path } = partsOf(key);
    app.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (c) => {
      const route: Route = contract[key];
      const invoke = authorize(key, c.env.caller);
      if (route.mode === 'duplex') {
        if (!c.env.upgrade) throw failure('UPGRADE_REQUIRED', `${key} needs the header "Upgrade: ${FRAMES}".`);
        c.env.upgrade(duplexMethod(invoke, served, c.req.param()));
        return c.body(null);
      }
      if (c.env.upgrading) throw failure('BAD_INPUT', `${key} takes no upgrade.`);
      if (method !== 'GET') await limit(c, async () => undefined);
      const input = { ...(method === 'GET' ? queryOf(c, route) : await bodyOf(c)), ...c.req.param() };
      const gone = new AbortController();
      c.req.raw.signal.addEventListener('abort', () => gone.abort());
      const answer = await invoke(input, { ...served, signal: gone.signal });
      if (route.mode === 'stream') return ndjson(answer as AsyncIterable<unknown>, gone);
      return c.body(JSON.stringify(answer ?? null), 200, { 'content-type': 'application/json' });
    });
  }
  app.notFound((c) => {
    const fix = 'If `mesh` is newer than the control plane, restart the control plane with the new release.';
    return c.json(
      errorBodyOf(failure('NO_ROUTE', `The control plane has no route ${c.req.method} ${c.req.path}.`, fix)),
      404,
    );
  });
  return app.onError((error, c) =>
    c.json(errorBodyOf(error), STATUSES[codeOf(error) ?? ''] ?? (isFailure(error) ? 422 : 500)),
  );
}

/** A query has only text, so the schema says which fields are lists, numbers and booleans. */
function queryOf(c: Request, { input }: Route): object {
  const typeOf = (schema: z.ZodType | undefined): string | undefined =>
    schema && 'innerType' in schema.def ? typeOf(schema.def.innerType as z.ZodType) : schema?.def.type;
  const valueOf = (type: string | undefined, all: string[], last = all.at(-1)!): unknown => {
    if (type === 'array') return all;
    if (type === 'number') return last === '' ? last : Number(last);
    return type === 'boolean' && ['true', 'false'].includes(last) ? last === 'true' : last;
  };
  const fields = new Map(Object.entries(input.shape));
  return Object.fromEntries(
    Object.entries(c.req.queries()).map(([name, all]) => [name, valueOf(typeOf(fields.get(name)), all)]),
  );
}

async function bodyOf(c: Request): Promise<object> {
  const text = await c.req.text();
  try {
    const body: unknown = JSON.parse(text || '{}');
    if (typeof body === 'object' && body !== null && !Array.isArray(body)) return body;
  } catch {
    // The parser's message quotes the text, which may be a secret.
  }
  throw failure('BAD_INPUT', 'The body of the request is not a JSON object.');
}

/** An error before the first line is the answer's status, and a later one is its last line. */
async function ndjson(items: AsyncIterable<unknown>, gone: AbortController): Promise<Response> {
  const iterator = items[Symbol.asyncIterator]();
  let first: IteratorResult<unknown> | undefined = await iterator.next();
  const line = (item: unknown): Buffer => Buffer.from(`${JSON.stringify(item)}\n`);
  const end = (): void => void iterator.return?.().catch(() => undefined);
  if (gone.signal.aborted) end();
  gone.signal.addEventListener('abort', end);
  const body = new ReadableStream({
    async pull(controller) {
      try {
        const next = first ?? (await iterator.next());
        first = undefined;
        if (next.done) controller.close();
        else controller.enqueue(line(next.value));
      } catch (error) {
        controller.enqueue(line(errorBodyOf(error)));
        controller.close();
      }
    },
    cancel: () => gone.abort(),
  });
  return new Response(body, { headers: { 'content-type': 'application/x-ndjson', 'transfer-encoding': 'chunked' } });
}
