// The link is known by its key alone. Names, dates and authorities are not looked at, so no clock can be wrong.
import { createHash, type KeyObject } from 'node:crypto';
import type { ClientRequestArgs, IncomingMessage } from 'node:http';
import { Agent, request as send } from 'node:https';
import { isIP } from 'node:net';
import { type Duplex, Readable } from 'node:stream';
import { connect } from 'node:tls';
import { codeOf, Failure } from '../../../resources/failure.ts';

const HANDSHAKE_TIMEOUT = 20_000;

export function pinOf(publicKey: KeyObject): string {
  return createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('base64');
}

/** Whether something answered that does not hold the pinned key. Nothing was sent to it. */
export function isWrongKey(error: unknown): boolean {
  return codeOf(error) === 'WRONG_KEY';
}

/** For `new WebSocket(url, {...pinnedOptions(pin), headers})`, and for `https.request`. */
export function pinnedOptions(pin: string): { agent: Agent } {
  return { agent: new PinnedAgent(pin, false) };
}

/** For ky's `fetch` option. Each request has a fresh connection, unless `keepAlive`. */
export function pinnedFetch(pin: string, { keepAlive = false } = {}): typeof fetch {
  const agent = new PinnedAgent(pin, keepAlive);
  return async (input, init) => {
    const request = new Request(input, init);
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    const headers: Record<string, string> = {};
    request.headers.forEach((value, name) => (headers[name] = value));
    const options = { agent, method: request.method, headers, signal: request.signal };
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      send(request.url, options, resolve).on('error', reject).end(body);
    });
    const status = answer.statusCode ?? 502;
    const empty = request.method === 'HEAD' || [204, 205, 304].includes(status);
    if (empty) answer.resume();
    return new Response(empty ? null : (Readable.toWeb(answer) as ReadableStream), {
      status,
      statusText: answer.statusMessage,
      headers: Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
  };
}

/** A request gets its socket only once the key has been checked, so not a byte of it can reach anyone else. */
class PinnedAgent extends Agent {
  readonly #pin: string;

  constructor(pin: string, keepAlive: boolean) {
    super({ keepAlive, maxSockets: keepAlive ? 8 : Infinity });
    this.#pin = pin;
  }

  override createConnection(
    options: ClientRequestArgs,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    const [host, port] = [options.host ?? 'localhost', Number(options.port)];
    const servername = isIP(host) ? undefined : host;
    const socket = connect({ host, port, servername, rejectUnauthorized: false, minVersion: 'TLSv1.3' });
    const fail = (error: Error): void => {
      clearTimeout(timer);
      socket.destroy();
      done?.(error, socket);
    };
    const timer = setTimeout(() => {
      socket.destroy(Object.assign(new Error(`${host}:${port} did not answer in time`), { code: 'ETIMEDOUT' }));
    }, HANDSHAKE_TIMEOUT);
    socket.once('error', fail).once('secureConnect', () => {
      const key = socket.getPeerX509Certificate()?.publicKey;
      if (!key || pinOf(key) !== this.#pin) return fail(wrongKey(`${host}:${port}`));
      clearTimeout(timer);
      done?.(null, socket.off('error', fail).setNoDelay(true));
    });
  }
}

function wrongKey(address: string): Failure {
  const failure = new Failure(
    `What answers at ${address} does not hold this mesh's key, so nothing was sent to it.`,
    'Check that the address leads to the control plane itself, with no proxy that ends TLS, and that it is the same mesh.',
  );
  return Object.assign(failure, { code: 'WRONG_KEY' });
}
