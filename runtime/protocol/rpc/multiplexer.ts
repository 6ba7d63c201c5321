import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Failure, isFailure, messageOf } from '../../../resources/failure.ts';
import type { Frame } from '../../../resources/link.ts';
import type { CallIo, Channel, Method, Methods } from './call.ts';
import { Inlet, Outlet, type Send } from './streams.ts';

export type { Call, CallIo, Method, Methods } from './call.ts';

export const MOST_CALLS = 64;

const frameTypes = new Set(['open', 'data', 'ack', 'notice', 'cancel', 'close']);

export function isFrame(message: { type: string }): message is Frame {
  return frameTypes.has(message.type);
}

/** Calls in both directions over one ordered transport. Feed it with `receive`, and `close` it with the transport. */
export class Multiplexer {
  readonly #send: Send;
  readonly #methods: Methods;
  readonly #channels = new Map<string, Channel>();
  #serving = 0;
  #closed: Error | undefined;

  constructor(send: Send, methods: Methods = {}) {
    this.#send = (frame) => this.#closed ?? send(frame);
    this.#methods = methods;
  }

  call<Result = unknown>(method: string, params: unknown, io: CallIo = {}): Promise<Result> {
    const channel = randomBytes(8).toString('hex');
    return new Promise((resolve, reject) => {
      if (this.#closed) return reject(this.#closed);
      if (io.signal?.aborted) return reject(cancelled());
      const input = new Outlet(this.#send, channel, 'in');
      const outputs = {
        out: new Inlet(this.#send, channel, 'out', io.stdout),
        err: new Inlet(this.#send, channel, 'err', io.stderr),
      };
      const notify = (notice: unknown): void => this.#send({ type: 'notice', channel, notice });
      const end = (error?: Error, result?: unknown): void => {
        this.#channels.delete(channel);
        io.signal?.removeEventListener('abort', abort);
        io.notices?.off('notice', notify);
        io.stdin?.unpipe(input);
        input.abandon();
        if (error) reject(error);
        else resolve(result as Result);
      };
      const cancel = (error: Error): void => {
        this.#send({ type: 'cancel', channel });
        end(error);
      };
      const abort = (): void => cancel(cancelled());
      this.#channels.set(channel, {
        lose: end,
        receive(frame) {
          if (frame.type === 'ack') input.acknowledge(frame.bytes);
          if (frame.type === 'data' && frame.stream !== 'in' && !outputs[frame.stream].take(frame.data))
            cancel(overrun());
          if (frame.type !== 'close') return;
          end(frame.error && new Failure(frame.error.message, frame.error.fix, frame.error.exitCode), frame.result);
        },
      });
      io.signal?.addEventListener('abort', abort);
      io.notices?.on('notice', notify);
      this.#send({ type: 'open', channel, method, params });
      if (io.stdin) io.stdin.pipe(input);
      else input.end();
    });
  }

  receive(frame: Frame): void {
    if (this.#closed) return;
    const known = this.#channels.get(frame.channel);
    if (known || frame.type !== 'open') return known?.receive(frame);
    const method = Object.hasOwn(this.#methods, frame.method) ? this.#methods[frame.method] : undefined;
    const refuse = (message: string, fix: string): void =>
      this.#send({ type: 'close', channel: frame.channel, error: { message, fix, exitCode: 2 } });
    if (!method) refuse(`There is no call named "${frame.method}" here.`, 'Run the same release on both sides.');
    else if (this.#serving >= MOST_CALLS) refuse(`${MOST_CALLS} calls are open already.`, 'End one, and try again.');
    else void this.#serve(frame.channel, method, frame.params);
  }

  /** Fails the calls that were made, and aborts those being served. */
  close(error: Error = new Failure('The connection was lost before the call ended.', 'Try again.')): void {
    this.#closed ??= error;
    for (const channel of [...this.#channels.values()]) channel.lose(error);
  }

  async #serve(channel: string, method: Method, params: unknown): Promise<void> {
    const stdin = new PassThrough().on('error', () => undefined);
    const input = new Inlet(this.#send, channel, 'in', stdin);
    const outputs = { out: new Outlet(this.#send, channel, 'out'), err: new Outlet(this.#send, channel, 'err') };
    const [stopping, notices] = [new AbortController(), new EventEmitter()];
    const lose = (error: Error): void => {
      Object.values(outputs).forEach((output) => output.abandon());
      stdin.end();
      stopping.abort(error);
    };
    this.#channels.set(channel, {
      lose,
      receive(frame) {
        if (frame.type === 'cancel') lose(cancelled());
        else if (frame.type === 'notice') notices.emit('notice', frame.notice);
        else if (frame.type === 'ack' && frame.stream !== 'in') outputs[frame.stream].acknowledge(frame.bytes);
        else if (frame.type === 'data' && frame.data === '') stdin.end();
        else if (frame.type === 'data' && !input.take(frame.data)) lose(overrun());
      },
    });
    this.#serving++;
    const closing: Frame = { type: 'close', channel };
    try {
      const call = { stdin, stdout: outputs.out, stderr: outputs.err, signal: stopping.signal, notices };
      closing.result = await method(params as never, call);
    } catch (error) {
      closing.error = {
        message: messageOf(error),
        ...(isFailure(error) && { fix: error.fix, exitCode: error.exitCode }),
      };
    }
    await Promise.allSettled(Object.values(outputs).map((output) => finished(output.end())));
    this.#serving--;
    this.#channels.delete(channel);
    this.#send(closing);
  }
}

function cancelled(): Failure {
  return Object.assign(new Failure('The call was cancelled.'), { code: 'CANCELLED' });
}

function overrun(): Failure {
  return new Failure('The other side sent more than it had been given room for.');
}
