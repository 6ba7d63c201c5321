import { type IncomingMessage, request } from 'node:http';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../../resources/failure.ts';
import type { CallIo } from '../rpc/call.ts';
import { multiplex } from '../rpc/control.ts';
import type { DuplexKey, Input, Output, PlainKey, StreamKey } from './contract.ts';
import { errorBodyOf, failure, failureOf, isErrorBody } from './errors.ts';
import { DUPLEX_METHOD, FRAMES, partsOf } from './route.ts';

export interface Cancellable {
  signal?: AbortSignal;
}

export interface Api {
  call<K extends PlainKey>(key: K, input: Input<K>, options?: Cancellable): Promise<Output<K>>;
  stream<K extends StreamKey>(key: K, input: Input<K>, options?: Cancellable): AsyncIterable<Output<K>>;
  duplex<K extends DuplexKey>(key: K, input: Input<K>, io: CallIo): Promise<Output<K>>;
}

/** A stopped process still accepts a connection, so a request counts as taken only once the server has said so. */
export const ACCEPT_WITHIN = 3000;

/**
 * The API at the other end of what `dial` connects to. A request that was not taken, and so has had no effect, fails
 * with the code `UNREACHABLE` or `NO_ANSWER`; one that was cut short, with `CONNECTION_LOST`.
 */
export function httpApi(dial: () => Promise<Duplex>): Api {
  return {
    async call(key, input, { signal } = {}) {
      const { response } = await send(dial, key, input, { signal });
      return JSON.parse(await text(response).catch(() => Promise.reject(cutShort(signal))));
    },

    async *stream(key, input, { signal } = {}) {
      const { response } = await send(dial, key, input, { signal });
      for await (const line of linesOf(response, signal)) {
        const item = JSON.parse(line);
        if (isErrorBody(item)) throw failureOf(item);
        yield item;
      }
    },

    async duplex(key, input, io) {
      const { socket } = await send(dial, key, input, { signal: io.signal, upgrade: true });
      try {
        const answer = await multiplex(socket, 'control plane', {}).call<{ result: never }>(DUPLEX_METHOD, input, io);
        if (isErrorBody(answer)) throw failureOf(answer);
        return answer.result;
      } finally {
        socket.destroy();
      }
    },
  };
}

async function send(
  dial: () => Promise<Duplex>,
  key: string,
  input: unknown,
  { signal, upgrade }: Cancellable & { upgrade?: boolean },
): Promise<{ response: IncomingMessage; socket: Duplex }> {
  const { method, path, body } = encode(key, input);
  const socket = await dial().catch((error: unknown) => {
    throw failure('UNREACHABLE', `The control plane cannot be reached: ${messageOf(error)}.`);
  });
  const headers = upgrade
    ? { connection: 'Upgrade', upgrade: FRAMES, 'content-length': 0 }
    : { expect: '100-continue', 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  let timer: NodeJS.Timeout | undefined;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request({ method, path, headers, signal, createConnection: () => socket });
    timer = setTimeout(() => {
      reject(failure('NO_ANSWER', `no answer within ${ACCEPT_WITHIN / 1000} s`));
      sent.destroy();
    }, ACCEPT_WITHIN);
    sent.on('continue', () => (clearTimeout(timer), sent.end(body)));
    sent.on('response', resolve).on('error', () => reject(cutShort(signal)));
    sent.on('upgrade', (answer, _socket, head) => (socket.unshift(head), resolve(answer)));
    if (upgrade) sent.end();
  }).finally(() => clearTimeout(timer));
  if (response.statusCode === (upgrade ? 101 : 200)) return { response, socket };
  const said = await text(response).then(JSON.parse).catch(errorBodyOf);
  socket.destroy();
  throw isErrorBody(said) ? failureOf(said) : failure('BAD_ANSWER', `${key} was answered with ${response.statusCode}.`);
}

function encode(key: string, input: unknown): { method: string; path: string; body: string } {
  const { method, path: template, parameters } = partsOf(key);
  const fields = input as Record<string, unknown>;
  const path = template.replace(/\{(\w+)\}/g, (_all, name: string) => segmentOf(String(fields[name])));
  const rest = Object.entries(fields).filter(([name, value]) => value !== undefined && !parameters.includes(name));
  if (method !== 'GET') return { method, path, body: JSON.stringify(Object.fromEntries(rest)) };
  const query = new URLSearchParams(
    rest.flatMap(([name, value]) => [value].flat().map((each): [string, string] => [name, String(each)])),
  );
  return { method, path: query.size > 0 ? `${path}?${query}` : path, body: '' };
}

/** These three would make the path another route's. */
function segmentOf(value: string): string {
  if (['', '.', '..'].includes(value)) throw failure('BAD_INPUT', `"${value}" is not a name.`);
  return encodeURIComponent(value);
}

async function* linesOf(response: IncomingMessage, signal: AbortSignal | undefined): AsyncGenerator<string> {
  let rest = '';
  try {
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (chunk as string).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      yield* lines;
    }
  } catch {
    throw cutShort(signal);
  }
}

function cutShort(signal: AbortSignal | undefined): Error {
  return signal?.aborted
    ? failure('CANCELLED', 'The call was cancelled.')
    : failure(
        'CONNECTION_LOST',
        'The control plane stopped before it had answered.',
        'Try again; `mesh ps` shows its state.',
      );
}
