// How the link hands the program to a machine that is about to join.
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import manifest from '../../../package.json' with { type: 'json' };
import { digestOfBytes } from '../../../resources/digest.ts';
import { codeOf, Failure, isFailure, messageOf } from '../../../resources/failure.ts';
import { addressOf, isInStore, type Link } from './context.ts';
import { limits } from '../../protocol/link/limits.ts';
import { runTask } from '../tasks/run.ts';
import type { Handler } from './server.ts';
import { decodeToken } from '../../protocol/link/token.ts';
import { platformOf } from '../../packaging/binary.ts';
import { carried } from '../../packaging/carried.ts';
import { installerScript } from '../../packaging/installer.ts';
import { installPaths } from '../../packaging/join-line.ts';
import { portableScript, productPayload } from '../../packaging/product.ts';

export function installRoutes(link: Link): [string, Handler][] {
  let building: Promise<string> | undefined;
  const executable = (): Promise<string> => (building ??= executableOf(link).finally(() => (building = undefined)));
  const script: Handler = (_request, response) => {
    const installer = { link: addressOf(link), pin: link.key.pin, version: manifest.version };
    say(response, 200, installerScript({ ...installer, ...platformOf(process.execPath) }));
  };
  const program: Handler = async (request, response, form) => {
    const refusal = refusalOf(link, request);
    if (refusal) return say(response, 403, `mesh: ${refusal.message} Nothing was changed.\n  ${refusal.fix}\n`);
    if (form === 'portable') return say(response, 200, portableScript());
    if (form !== 'executable') return say(response, 404, 'The program comes as `executable` and as `portable`.\n');
    const path = await executable().catch((error: unknown) => {
      say(response, 501, `The control plane has no executable to give: ${messageOf(error)}`);
    });
    if (!path) return;
    response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': (await stat(path)).size });
    await pipeline(createReadStream(path), response);
  };
  return [
    [`GET ${installPaths.script}`, script],
    [`GET ${installPaths.program}`, program],
  ];
}

/** This uses no token up. The one that a node joined with counts for an hour, so a cut join can be repeated. */
function refusalOf(link: Link, request: IncomingMessage): Failure | undefined {
  try {
    const { mesh, node, secret } = decodeToken(request.headers.authorization?.replace(/^Bearer /, '') ?? '');
    if (mesh !== link.mesh) return new Failure('That token is for another mesh.', 'Make one on this control plane.');
    const { tokens = [], joined } = (isInStore(link, node) && link.tables.credentials.get(node)) || {};
    const used = joined ? [{ hash: joined.tokenHash, expires: joined.at + limits.tokenLifetime }] : [];
    const known = [...tokens, ...used].find(({ hash }) => hash === digestOfBytes(secret));
    if (known && known.expires > Date.now()) return undefined;
    const cause = known ? 'has expired' : 'is not known: another was used in its place, or its Node was deleted';
    return new Failure(`That token ${cause}.`, 'Make another with `mesh token create NODE`.');
  } catch (error) {
    if (isFailure(error)) return error;
    throw error;
  }
}

/** From the npm package, it is built once for each release, in a process that gives its memory back. */
async function executableOf({ folder, log }: Link): Promise<string> {
  const self = carried();
  // The file may have been upgraded since this process started.
  if (self?.native) return '/proc/self/exe';
  if (self) throw new Error('it runs as the portable script.');
  const cache = join(folder, 'run', 'executable');
  const path = join(cache, `${process.version}-${digestOfBytes(productPayload().bytes)}`);
  if (existsSync(path)) return path;
  await rm(cache, { recursive: true, force: true });
  await mkdir(cache, { recursive: true });
  log.info('building the executable for a machine that joins');
  await runTask('executable', { path }, { signal: AbortSignal.timeout(110_000) }).catch((error: unknown) => {
    throw codeOf(error) === 'CANCELLED' ? new Error('building one took too long.') : error;
  });
  return path;
}

function say(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(text);
}
