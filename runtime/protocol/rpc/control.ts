import { closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { codeOf, Failure, messageOf } from '../../../resources/failure.ts';
import type { Frame } from '../../../resources/link.ts';
import type { Request } from '../../../resources/records/link.ts';
import { type CallIo, type Methods, Multiplexer } from './multiplexer.ts';

export type { Call, CallIo, Method, Methods } from './call.ts';

export interface ControlServer {
  close(): Promise<void>;
}

export function serveControl(state: string, name: string, methods: Methods): Promise<ControlServer> {
  return listenOn(
    state,
    name,
    createServer((socket) => multiplex(socket, name, methods)),
  );
}

/** Serves `<state>/run/<name>.sock`, which only the folder's owner can reach. It replaces a socket left behind. */
export async function listenOn(state: string, name: string, server: Server): Promise<ControlServer> {
  mkdirSync(join(state, 'run'), { recursive: true, mode: 0o700 });
  const { path, release } = socketPath(state, name);
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  rmSync(path, { force: true });
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(path, resolve));
  let closing: Promise<void> | undefined;
  return {
    close: () =>
      (closing ??= new Promise((resolve) => {
        server.close(() => resolve(release()));
        sockets.forEach((socket) => socket.destroy());
      })),
  };
}

export async function callControl<Result = unknown>(
  state: string,
  name: string,
  method: string,
  params?: unknown,
  io?: CallIo,
): Promise<Result> {
  const socket = await dial(state, name).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ECONNREFUSED') throw notRunning(state);
    const failure = new Failure(
      `The control plane in ${state} cannot be reached: ${messageOf(error)}.`,
      'Run this as its user.',
    );
    throw Object.assign(failure, { code: codeOf(error) });
  });
  try {
    return await multiplex(socket, name, {}).call<Result>(method, params, io);
  } finally {
    socket.destroy();
  }
}

/** Calls a method of a node's host, through the link. */
export function callNode<Result = unknown>(
  state: string,
  node: string,
  method: string,
  params?: unknown,
  io?: CallIo,
): Promise<Result> {
  return callControl(state, 'link', 'node', { node, method, params }, io);
}

/** On disk when it resolves. The link gives it its `at`. */
export function sendRequest(state: string, request: Omit<Request, 'at'>): Promise<Request> {
  return callControl(state, 'link', 'request', request);
}

export function isNotRunning(error: unknown): boolean {
  return codeOf(error) === 'NOT_RUNNING';
}

function notRunning(state: string): Failure {
  const fix = 'Start it with `mesh up`, or name the right one with --store or --state.';
  return Object.assign(new Failure(`The control plane is not running (its state is ${state}).`, fix), {
    code: 'NOT_RUNNING',
  });
}

export async function dial(state: string, name: string): Promise<Socket> {
  const { path, release } = socketPath(state, name);
  return new Promise<Socket>((resolve, reject) => {
    const socket = connect(path, () => resolve(socket)).on('error', reject);
  }).finally(release);
}

/** One frame a line. */
export function multiplex(socket: Duplex, name: string, methods: Methods): Multiplexer {
  const calls = new Multiplexer((frame) => socket.write(`${JSON.stringify(frame)}\n`), methods);
  const lines = createInterface({ input: socket }).on('error', () => socket.destroy());
  lines.on('line', (line) => {
    try {
      calls.receive(JSON.parse(line) as Frame);
    } catch {
      socket.destroy();
    }
  });
  socket.on('close', () => {
    const lost = new Failure(
      `The ${name} process stopped before it had answered.`,
      'Try again; `mesh ps` shows its state.',
    );
    calls.close(Object.assign(lost, { code: 'CONNECTION_LOST' }));
  });
  return calls;
}

/** A socket's path holds about 100 bytes, so its folder is named by an open descriptor, however deep it lies. */
function socketPath(state: string, name: string): { path: string; release: () => void } {
  const path = join(state, 'run', `${name}.sock`);
  if (Buffer.byteLength(path) < 100) return { path, release: () => undefined };
  const folder = openSync(join(state, 'run'), 'r');
  return { path: `/proc/self/fd/${folder}/${name}.sock`, release: () => closeSync(folder) };
}
