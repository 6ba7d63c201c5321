import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { connect, createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import { codeOf } from '../../resources/failure.ts';
import type { HttpsProbe } from '../../resources/shapes/probe.ts';
import type { Miss } from './ask.ts';

const GATEWAY_ERRORS = [502, 503, 504];
/** An answer is read to its end, so that its server logs no broken pipe, unless it is larger than this or slower. */
const BODY = { bytes: 256 * 1024, milliseconds: 1000 };

/** Making one costs more than a handshake does. */
const contexts = new Map<string, SecureContext>();

export async function askHttps(probe: HttpsProbe, signal: AbortSignal): Promise<Miss | undefined> {
  const { address, port, name, path, root = '' } = probe;
  if (!contexts.has(root)) contexts.set(root, createSecureContext({ ca: root ? [root] : [] }));
  // The certificate is judged below, before anything is sent, so that its fault can be named.
  const options = { servername: name, secureContext: contexts.get(root), rejectUnauthorized: false };
  const socket = connect({ host: address, port, ...options }).on('error', () => undefined);
  try {
    const fault = await once(socket, 'secureConnect', { signal }).then(
      () => certificateFault(socket, probe),
      (error: unknown) =>
        codeOf(error)?.startsWith('ERR_SSL_') ? 'the server has no certificate for it' : Promise.reject(error),
    );
    if (fault) return { reason: 'BadCertificate', message: fault };
    if (path === undefined) return undefined;
    const headers = { host: name, 'user-agent': 'mesh-health' };
    const request = get({ createConnection: () => socket, path, headers }).on('error', () => undefined);
    const [answer] = (await once(request, 'response', { signal })) as [IncomingMessage];
    await drain(answer);
    const { statusCode = 0 } = answer;
    return GATEWAY_ERRORS.includes(statusCode)
      ? { reason: 'BadGateway', message: `the answer is ${statusCode}` }
      : undefined;
  } finally {
    socket.destroy();
  }
}

function certificateFault(socket: TLSSocket, { name, root }: HttpsProbe): string | undefined {
  const certificate = socket.getPeerX509Certificate();
  if (!certificate?.checkHost(name)) return 'its certificate is for another name';
  const [from, to] = [new Date(certificate.validFrom), new Date(certificate.validTo)];
  if (Date.now() > to.getTime()) return `its certificate expired at ${to.toISOString()}`;
  if (Date.now() < from.getTime()) return `its certificate is not valid before ${from.toISOString()}`;
  return root && !socket.authorized
    ? `its certificate is not trusted (${String(socket.authorizationError)})`
    : undefined;
}

function drain(answer: IncomingMessage): Promise<void> {
  return new Promise((resolve) => {
    let left = BODY.bytes;
    const timer = setTimeout(resolve, BODY.milliseconds).unref();
    const done = (): void => (clearTimeout(timer), resolve());
    answer.on('data', ({ length }: Buffer) => (left -= length) < 0 && done());
    answer.on('error', done).on('close', done);
  });
}
