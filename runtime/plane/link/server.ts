import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { createServer } from 'node:https';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { messageOf } from '../../../resources/failure.ts';
import { linkPaths } from '../../../resources/link.ts';
import { installRoutes } from './offer.ts';
import { type Address, cannotListen } from '../../protocol/link/address.ts';
import type { Link } from './context.ts';
import { authenticate } from './credentials.ts';
import { Downloads } from './downloads.ts';
import { joinHandler, remoteAddress } from './join.ts';
import { limits } from '../../protocol/link/limits.ts';
import { Refused } from './refusal.ts';
import { BEAT, Session } from './session.ts';

/** Answers a request, or throws `Refused`. */
export type Handler = (request: IncomingMessage, response: ServerResponse, rest: string) => Promise<void> | void;

/** The link's port, which serves joins and nodes and nothing else. Gives a way to close it. */
export async function serveLink(link: Link, address: Address, greeted: (node: string) => void): Promise<() => void> {
  const routes = routesOf(link);
  const server = createServer({
    key: link.key.privateKey,
    cert: link.key.certificate,
    minVersion: 'TLSv1.3',
    handshakeTimeout: limits.greeting,
    headersTimeout: limits.greeting,
    requestTimeout: limits.greeting,
  });
  server.maxConnections = limits.connections;
  server.setTimeout(4 * limits.greeting);
  server.on('request', (request, response) => {
    answer(routes, request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const { status, refusal } = asRefused(link, error);
      response
        .writeHead(status, { 'content-type': 'application/json', connection: 'close' })
        .end(JSON.stringify(refusal));
    });
  });
  const sockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: limits.messageBytes });
  server.on('upgrade', (request, socket, head) => {
    try {
      if (request.url !== linkPaths.socket) throw notFound();
      const node = authenticate(link, request.headers.authorization);
      sockets.handleUpgrade(request, socket, head, (accepted) => {
        new Session(link, node, accepted, remoteAddress(request), () => greeted(node));
      });
    } catch (error) {
      refuseUpgrade(socket, asRefused(link, error));
    }
  });
  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) => reject(cannotListen(error, address, '--listen')));
    server.listen({ ...address, backlog: 4096 }, resolve);
  });
  server.on('error', (error) => link.log.error('a connection cannot be accepted', { error }));
  const heartbeat = setInterval(() => link.sessions.forEach((session) => session.beat()), BEAT);
  return () => {
    clearInterval(heartbeat);
    server.close().closeAllConnections();
    link.sessions.forEach((session) => session.close(1001, 'the control plane is stopping'));
  };
}

/** By method and path. A path that ends in a slash takes one more segment. */
function routesOf(link: Link): Map<string, Handler> {
  const downloads = new Downloads(link);
  const nodeOf = (request: IncomingMessage): string => authenticate(link, request.headers.authorization);
  return new Map<string, Handler>([
    [`POST ${linkPaths.join}`, joinHandler(link)],
    ...installRoutes(link),
    [`GET ${linkPaths.content}`, (request, response, digest) => downloads.serve(nodeOf(request), digest, response)],
    [
      `GET ${linkPaths.ping}`,
      (request, response) => {
        nodeOf(request);
        response.writeHead(204).end();
      },
    ],
  ]);
}

async function answer(routes: Map<string, Handler>, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const target = `${request.method} ${request.url}`;
  const folder = target.slice(0, target.lastIndexOf('/') + 1);
  const handler = routes.get(target) ?? routes.get(folder);
  if (!handler) throw notFound();
  await handler(request, response, target.slice(folder.length));
}

function notFound(): Refused {
  return new Refused(404, 'NotFound', 'This is the link of a Meshwright control plane, and it has no such path.');
}

function asRefused(link: Link, error: unknown): Refused {
  if (error instanceof Refused) return error;
  link.log.error('a request failed', { error: messageOf(error) });
  return new Refused(
    503,
    'Unavailable',
    'The control plane could not do that just now.',
    'Its log says why. Try again.',
  );
}

function refuseUpgrade(socket: Duplex, { status, refusal }: Refused): void {
  const body = JSON.stringify(refusal);
  const headers = ['Content-Type: application/json', `Content-Length: ${Buffer.byteLength(body)}`, 'Connection: close'];
  socket.on('error', () => socket.destroy());
  socket.end([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers, '', body].join('\r\n'), () => socket.destroy());
}
