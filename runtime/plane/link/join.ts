import type { IncomingMessage } from 'node:http';
import { messageOf } from '../../../resources/failure.ts';
import { type JoinRequest, LINK_PROTOCOL } from '../../../resources/link.ts';
import { Attempts } from './attempts.ts';
import type { Link } from './context.ts';
import { admit } from './credentials.ts';
import { limits } from '../../protocol/link/limits.ts';
import { parseJoinRequest, parseJson } from '../../protocol/link/messages.ts';
import { Refused } from './refusal.ts';
import type { Handler } from './server.ts';

export function joinHandler(link: Link): Handler {
  const attempts = new Attempts();
  return async (request, response) => {
    const from = remoteAddress(request);
    attempts.check(from);
    try {
      const joining = await readRequest(request);
      // Again, since many requests may have been waiting for their bodies.
      attempts.check(from);
      const joined = await admit(link, joining);
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(joined));
    } catch (error) {
      if (error instanceof Refused && error.status !== 429) {
        attempts.failed(from);
        link.counts.joinsRefused++;
        link.log.warn('join refused', { from, reason: error.refusal.reason });
      }
      throw error;
    }
  };
}

export function remoteAddress(request: IncomingMessage): string {
  return request.socket.remoteAddress?.replace(/^::ffff:/, '') ?? 'unknown';
}

async function readRequest(request: IncomingMessage): Promise<JoinRequest> {
  try {
    let bytes = Buffer.alloc(0);
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      bytes = Buffer.concat([bytes, chunk as Buffer]);
      if (bytes.length > limits.joinBytes) {
        throw new Refused(413, 'TooLarge', `A join request is limited to ${limits.joinBytes} bytes.`);
      }
    }
    const body = parseJson(bytes.toString());
    const protocol = (body as { protocol?: unknown } | null)?.protocol;
    if (typeof protocol === 'number' && protocol !== LINK_PROTOCOL) {
      const message = `This host speaks link protocol ${protocol}, and the control plane ${LINK_PROTOCOL}.`;
      throw new Refused(400, 'Protocol', message, 'Install the release that the control plane runs.');
    }
    return parseJoinRequest(body);
  } catch (error) {
    throw error instanceof Refused
      ? error
      : new Refused(400, 'Invalid', `That is no join request: ${messageOf(error)}.`);
  }
}
