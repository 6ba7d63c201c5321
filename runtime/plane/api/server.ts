import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import type { Log } from '../../platform/log/entry.ts';
import { FRAMES } from '../../protocol/api/route.ts';
import type { Location } from '../../protocol/location.ts';
import { type ControlServer, listenOn, multiplex } from '../../protocol/rpc/control.ts';
import { keepUp } from '../status/cache/upkeep.ts';
import { type Connection, createApp } from './app.ts';
import type { Caller, Served } from './context.ts';
import { servedAt } from './served.ts';

export interface ApiServer extends ControlServer {
  /** From now on, the status is worked out ahead of requests. */
  keepStatus(): void;
}

/** Serves `<state>/run/api.sock`. Only the folder's owner can reach it, and is an admin. */
export async function serveApi(location: Location, log: Log): Promise<ApiServer> {
  const served = servedAt(location);
  const server = createApiServer(served, () => ({ role: 'admin' }));
  const listening = await listenOn(served.folder, 'api', server);
  const closed = new AbortController();
  return {
    keepStatus: () => void keepUp(served.tracker(), log, closed.signal),
    close() {
      closed.abort();
      return listening.close();
    },
  };
}

export function createApiServer(served: Served, identify: (request: IncomingMessage) => Caller | undefined): Server {
  const app = createApp(served);
  const listener = getRequestListener(
    (request, { incoming }) => app.fetch(request, { caller: identify(incoming as IncomingMessage) }),
    { hostname: 'mesh' },
  );
  return createServer(listener).on('upgrade', (incoming: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => socket.destroy());
    let taken = false;
    const upgrade: Connection['upgrade'] = (methods) => {
      taken = true;
      socket.write(`HTTP/1.1 101 ${STATUS_CODES[101]}\r\nConnection: Upgrade\r\nUpgrade: ${FRAMES}\r\n\r\n`);
      socket.unshift(head);
      // An HTTP server leaves a connection half open, and the call would never hear that its caller has gone.
      multiplex(
        socket.on('end', () => socket.destroy()),
        'calling',
        methods,
      );
    };
    const connection = {
      caller: identify(incoming),
      upgrade: incoming.headers.upgrade === FRAMES ? upgrade : undefined,
    };
    const answer = async (): Promise<void> => {
      const request = new Request(`http://mesh${incoming.url}`, { method: incoming.method });
      const response = await app.fetch(request, { ...connection, upgrading: true });
      if (taken) return;
      const head = `HTTP/1.1 ${response.status} ${STATUS_CODES[response.status]}\r\nConnection: close`;
      socket.end(`${head}\r\nContent-Type: application/json\r\n\r\n${await response.text()}`);
    };
    answer().catch(() => socket.destroy());
  });
}
