import { Writable } from 'node:stream';
import { type Frame, STREAM_WINDOW } from '../../../resources/link.ts';

export type StreamName = 'in' | 'out' | 'err';
export type Send = (frame: Frame) => void;

const CHUNK = 48 * 1024;

/** The sending end of a stream. It takes no more while a window of bytes is unacknowledged. */
export class Outlet extends Writable {
  readonly #send: (data: string) => void;
  readonly #announcesEnd: boolean;
  #credit = STREAM_WINDOW;
  #waiting: { rest: Buffer; done: () => void } | undefined;
  #abandoned = false;

  constructor(send: Send, channel: string, stream: StreamName) {
    super();
    this.#send = (data) => this.#abandoned || send({ type: 'data', channel, stream, data });
    this.#announcesEnd = stream === 'in';
    // A write after the call has ended is lost, as on a closed pipe, and must not end the process.
    this.on('error', () => undefined);
  }

  acknowledge(bytes: number): void {
    this.#credit = Math.min(STREAM_WINDOW, this.#credit + bytes);
    this.#drain();
  }

  /** Nobody listens any more. Writes are dropped, so that no writer is left blocked. */
  abandon(): void {
    this.#abandoned = true;
    this.#drain();
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.#waiting = { rest: chunk, done };
    this.#drain();
  }

  override _final(done: () => void): void {
    if (this.#announcesEnd) this.#send('');
    done();
  }

  #drain(): void {
    const waiting = this.#waiting;
    if (!waiting) return;
    while (!this.#abandoned && waiting.rest.length > 0) {
      if (this.#credit <= 0) return;
      const piece = waiting.rest.subarray(0, Math.min(CHUNK, this.#credit));
      waiting.rest = waiting.rest.subarray(piece.length);
      this.#credit -= piece.length;
      this.#send(piece.toString('base64'));
    }
    if (this.#waiting !== waiting) return;
    this.#waiting = undefined;
    waiting.done();
  }
}

/** The receiving end. It acknowledges what its target has taken, and without a target drops the bytes. */
export class Inlet {
  readonly #target: NodeJS.WritableStream | undefined;
  readonly #acknowledge: (bytes: number) => void;
  #pending = 0;

  constructor(send: Send, channel: string, stream: StreamName, target: NodeJS.WritableStream | undefined) {
    this.#target = target;
    this.#acknowledge = (bytes) => send({ type: 'ack', channel, stream, bytes });
  }

  /** False when the sender has ignored the window. */
  take(data: string): boolean {
    const bytes = Buffer.from(data, 'base64');
    this.#pending += bytes.length;
    if (this.#pending > STREAM_WINDOW) return false;
    const taken = (): void => {
      this.#pending -= bytes.length;
      this.#acknowledge(bytes.length);
    };
    if (this.#target?.writable) this.#target.write(bytes, taken);
    else taken();
    return true;
  }
}
