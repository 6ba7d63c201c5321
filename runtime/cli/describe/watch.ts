import { setTimeout as pause } from 'node:timers/promises';
import { codeOf } from '../../../resources/failure.ts';
import type { Api } from '../../protocol/api/client.ts';
import type { Input, Output } from '../../protocol/api/contract.ts';
import { refOf } from '../../protocol/api/wording.ts';

type Watch = Input<'GET /v1/watch'>;

export interface WatchOptions {
  signal?: AbortSignal;
  /** What to ask differently when the stream is opened again. */
  resume?(): Partial<Watch>;
  /** Milliseconds after which a stream counts as broken, as when the control plane has been frozen. */
  maxWait?(): number;
}

/** The watch stream, opened again whenever it breaks. Its items may then repeat what was said before. */
export async function* watch(
  api: Api,
  input: Watch,
  options: WatchOptions = {},
): AsyncGenerator<Output<'GET /v1/watch'>> {
  const { signal, resume, maxWait } = options;
  for (let again: Partial<Watch> = {}; ; again = { ...again, ...resume?.(), resumed: true }) {
    const broken = new AbortController();
    const timer = maxWait && setTimeout(() => broken.abort(), Math.min(maxWait(), 2 ** 31 - 1)).unref();
    const cancel = (): void => broken.abort();
    signal?.throwIfAborted();
    signal?.addEventListener('abort', cancel);
    try {
      for await (const item of api.stream('GET /v1/watch', { ...input, ...again }, { signal: broken.signal })) {
        // A bare name may by then stand for nothing, or for more.
        if (item.type === 'start' && item.asked.every(({ name }) => name !== undefined))
          again.subject = item.asked.map(({ kind, name = '' }) => refOf({ kind, name }));
        if (item.type !== 'start' || !again.resumed) yield item;
      }
      return;
    } catch (error) {
      if (signal?.aborted || (codeOf(error) !== 'CONNECTION_LOST' && !broken.signal.aborted)) throw error;
      await pause(100);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }
}
