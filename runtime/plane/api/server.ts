import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import { FRAMES } from '../../protocol/api/route.ts';
import { type ControlServer, listenOn, multiplex } from '../../protocol/rpc/control.ts';
import { type Connection, createApp } from './app.ts';
import type { Caller, Served } from './context.ts';

/** Serves `<state>/run/api.sock`. Only the folder's owner can reach it, and is an admin. */
export function serveApi(served: Served): Promise<ControlServer> {
  return listenOn(
    served.folder,
    'api',
    createApiServer(served, () => ({ role: 'admin' })),
  );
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
