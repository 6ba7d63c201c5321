import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { InspectedImage } from './image.ts';
import { inspect } from './inspect.ts';
import { dockerEndpoint, type Runtime } from './runtime.ts';

/** Gives undefined for an image that is not on this machine. */
export type ImageInspector = (reference: string) => Promise<InspectedImage | undefined>;

const SOCKET_TIMEOUT = 2000;

/**
 * Every start waits for this. Docker's socket answers in a millisecond, where its command takes thirty. The command
 * is asked whenever the socket has no image to show, since it also says why.
 */
export function imageInspector(runtime: Runtime): ImageInspector {
  const endpoint = runtime.name === 'docker' ? dockerEndpoint() : Promise.resolve('');
  return async (reference) => {
    const socketPath = /^unix:\/\/(.+)/.exec(await endpoint)?.[1];
    const found = socketPath && (await askSocket(socketPath, reference).catch(() => undefined));
    return found || (await inspect<InspectedImage>(runtime, 'image', [reference]))[0];
  };
}

async function askSocket(socketPath: string, reference: string): Promise<InspectedImage | undefined> {
  const path = `/images/${encodeURIComponent(reference)}/json`;
  const request = get({ socketPath, path, agent: false, signal: AbortSignal.timeout(SOCKET_TIMEOUT) });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  request.on('error', () => {});
  const body = await json(response);
  return response.statusCode === 200 ? (body as InspectedImage) : undefined;
}
