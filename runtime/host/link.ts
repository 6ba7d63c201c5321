import { WebSocket } from 'ws';
import { type Actor, createActor, fromCallback } from 'xstate';
import type { Declaration } from '../../resources/declaration.ts';
import { Failure, messageOf } from '../../resources/failure.ts';
import {
  closeCodes,
  HEARTBEAT,
  type HostMessage,
  LINK_PROTOCOL,
  linkPaths,
  type PlaneMessage,
} from '../../resources/link.ts';
import { type CallIo, isFrame, type Methods, Multiplexer } from '../protocol/rpc/multiplexer.ts';
import { pinnedOptions } from '../protocol/link/pinned.ts';
import type { Log } from '../platform/log/entry.ts';
import type { Dialler } from './dialler.ts';
import { type LinkEvent, linkMachine } from './link-machine.ts';

const LARGEST_MESSAGE = 256 * 1024 * 1024;

export interface LinkUser {
  hello(): HostMessage;
  linked(): void;
  declared(declaration: Declaration, digest: string): void;
  /** Whether an address is one of the mesh's own, which the link must never come to depend on. */
  isOverlay(address: string): boolean;
  /** A node that is leaving expects to be revoked. */
  isLeaving(): boolean;
  methods: Methods;
}

export interface LinkStatus {
  linked: boolean;
  cause?: string;
}

/** Keeps one connection to the control plane, for as long as the host runs. */
export class HostLink {
  readonly #dialler: Dialler;
  readonly #user: LinkUser;
  readonly #log: Log;
  readonly #actor: Actor<typeof linkMachine>;
  #open?: { socket: WebSocket; calls: Multiplexer };
  #lastCause?: string;

  constructor(dialler: Dialler, user: LinkUser, log: Log) {
    [this.#dialler, this.#user, this.#log] = [dialler, user, log];
    const connection = fromCallback<LinkEvent, { attempts: number }>(({ input, sendBack }) =>
      this.#connect(input.attempts, sendBack),
    );
    this.#actor = createActor(linkMachine.provide({ actors: { connection } }));
    this.#actor.subscribe(({ value, context: { cause, revoked } }) => {
      if (value !== 'waiting' || cause === this.#lastCause || user.isLeaving()) return;
      this.#lastCause = cause;
      log[revoked ? 'error' : 'warn']('not linked; what runs here goes on running', { cause });
    });
  }

  get status(): LinkStatus {
    const snapshot = this.#actor.getSnapshot();
    return { linked: snapshot.matches({ connected: 'linked' }), cause: snapshot.context.cause };
  }

  start(): void {
    this.#actor.start();
  }

  stop(): void {
    this.#actor.stop();
  }

  /** Without a connection it is dropped: the next hello says it all. */
  send(message: HostMessage): void {
    this.#open?.socket.send(JSON.stringify(message));
  }

  /** Says hello again, dialling at once if need be. */
  greet(): void {
    if (this.#open) this.send(this.#user.hello());
    else this.#actor.send({ type: 'redial' });
  }

  async call(method: string, params: unknown, io?: CallIo): Promise<unknown> {
    if (this.#open) return this.#open.calls.call(method, params, io);
    throw new Failure(
      `This node is not linked to its control plane: ${this.status.cause ?? 'it is dialling'}.`,
      'Try again once it is.',
    );
  }

  #connect(attempts: number, tell: (event: LinkEvent) => void): () => void {
    const ways = this.#dialler.ways();
    const way = ways[attempts % ways.length]!;
    const url = new URL(linkPaths.socket, way.replace(/^http/, 'ws'));
    const options = {
      ...pinnedOptions(this.#dialler.pin),
      headers: this.#dialler.headers,
      maxPayload: LARGEST_MESSAGE,
    };
    const socket = new WebSocket(url, { ...options, perMessageDeflate: false });
    const calls = new Multiplexer((frame) => socket.send(JSON.stringify(frame)), this.#user.methods);
    // It carries the time, so that a clock that is wrong can be named.
    const ping = (): void => void (socket.readyState === WebSocket.OPEN && socket.ping(String(Date.now())));
    // A control plane that lost its power answers this with a reset, long before its silence would tell.
    const pinger = setInterval(ping, HEARTBEAT);
    let address: string | undefined;
    let ended = false;

    const receive = (message: PlaneMessage): void => {
      if (isFrame(message)) return calls.receive(message);
      if (message.type === 'declaration') return this.#user.declared(message.declaration, message.digest);
      if (message.type !== 'welcome') return undefined;
      if (message.protocol !== LINK_PROTOCOL)
        return tell({ type: 'lost', cause: `it speaks protocol ${message.protocol}: upgrade this host` });
      const wasLinked = this.status.linked;
      tell({ type: 'welcomed' });
      ping();
      this.#lastCause = undefined;
      if (!wasLinked) this.#log.info('linked', { to: way });
      this.#user.linked();
      const note = (error: unknown): void =>
        this.#log.warn("cannot save the link's address", { cause: messageOf(error) });
      this.#dialler
        .answered(way, address && !this.#user.isOverlay(address) ? address : undefined, message.link)
        .catch(note);
    };

    socket.on('upgrade', (answer) => (address = answer.socket.remoteAddress));
    socket.on('unexpected-response', (_request, { statusCode }) => {
      tell(statusCode === 401 ? revoked() : { type: 'lost', cause: `it answered ${statusCode}` });
    });
    socket.on('open', () => {
      this.#open = { socket, calls };
      tell({ type: 'opened' });
      this.send(this.#user.hello());
    });
    socket.on('ping', () => tell({ type: 'ping' }));
    socket.on('message', (data: Buffer) => {
      if (ended) return;
      try {
        receive(JSON.parse(data.toString()) as PlaneMessage);
      } catch (error) {
        tell({ type: 'lost', cause: error instanceof SyntaxError ? 'it sent a malformed message' : messageOf(error) });
      }
    });
    socket.on('error', (error) => tell({ type: 'lost', cause: error.message || 'it cannot be reached' }));
    socket.on('close', (code, reason) => {
      tell(
        code === closeCodes.revoked
          ? revoked()
          : { type: 'lost', cause: reason.toString() || 'the connection was closed' },
      );
    });
    return () => {
      ended = true;
      if (this.#open?.socket === socket) this.#open = undefined;
      clearInterval(pinger);
      calls.close();
      socket.terminate();
    };
  }
}

function revoked(): LinkEvent {
  const cause = 'the control plane no longer knows this node; join again with a new token, or run `mesh host --leave`';
  return { type: 'lost', cause, revoked: true };
}
