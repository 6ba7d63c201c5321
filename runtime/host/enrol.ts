import { randomBytes } from 'node:crypto';
import { existsSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import ky, { type Options } from 'ky';
import { digestOfBytes } from '../../resources/digest.ts';
import { codeOf, Failure, isFailure, messageOf } from '../../resources/failure.ts';
import { type JoinRequest, LINK_PROTOCOL, linkPaths, type Refusal } from '../../resources/link.ts';
import { pinnedFetch } from '../protocol/link/pinned.ts';
import type { Token } from '../protocol/link/token.ts';
import { readDocument, writeDocument } from '../platform/document.ts';
import { makeHome } from './keys.ts';
import { type Membership, readMembership, saveMembership } from './membership.ts';
import type { HostPaths } from './paths.ts';

/** Certificates and schedules go wrong on a machine whose clock is further out than this. */
const MOST_SKEW = 300_000;

export function digestOfToken(token: Token): string {
  return digestOfBytes(token.secret);
}

/** The membership that a token would replace or repeat. It fails where the machine is another node. */
export function membershipBefore(paths: HostPaths, token: Token): Membership | undefined {
  let before: Membership | undefined;
  try {
    before = readMembership(paths);
  } catch (error) {
    if (codeOf(error) !== 'DAMAGED') throw error;
  }
  if (!before || (before.mesh === token.mesh && before.node === token.node)) return before;
  const mesh = before.mesh === token.mesh ? 'this mesh' : `another mesh (at ${before.link})`;
  throw new Failure(
    `This machine has already joined ${mesh}, as ${before.node}. Nothing was changed.`,
    `Take it out first: \`mesh leave ${before.node}\` beside its control plane, or \`mesh host --leave\` here.`,
  );
}

/** Fails unless the right control plane answers, and the clocks agree. It does not use the token up. */
export async function checkControlPlane(token: Token): Promise<void> {
  const answer = await ask(token, linkPaths.ping, {});
  await answer.body?.cancel();
  const theirs = Date.parse(answer.headers.get('date') ?? '');
  if (theirs > token.expires) {
    const fix = `Make another with \`mesh token create ${token.node}\`.`;
    throw new Failure(`That token expired at ${new Date(token.expires).toISOString()}. Nothing was changed.`, fix);
  }
  const skew = Date.now() - theirs;
  if (!(Math.abs(skew) > MOST_SKEW)) return;
  const out = `${Math.round(Math.abs(skew) / 60_000)} minutes ${skew > 0 ? 'ahead of' : 'behind'}`;
  throw new Failure(
    `This machine's clock is ${out} the control plane's. Nothing was changed.`,
    'Set the clock that is wrong, and join again with the same token.',
  );
}

/** Trades the token for a membership. The secret is on disk first, so a join that is cut short can be repeated. */
export async function enrol(
  paths: HostPaths,
  token: Token,
  found: Pick<Membership, 'busy' | 'family'>,
): Promise<Membership> {
  const made: string[] = [];
  for (let folder = paths.state; !existsSync(folder); folder = dirname(folder)) made.push(folder);
  const { mesh, node, pin, link } = token;
  const earlier = readJoining(paths);
  const secret = earlier?.token === digestOfToken(token) ? earlier.secret : randomBytes(32).toString('base64url');
  const membership: Membership = { format: 1, mesh, node, pin, link, secret, token: digestOfToken(token), ...found };
  makeHome(paths);
  await writeDocument(paths.joining, membership);
  const json: JoinRequest = {
    protocol: LINK_PROTOCOL,
    mesh,
    node,
    token: token.secret,
    secretHash: digestOfBytes(secret),
  };
  const answer = await ask(token, linkPaths.join, { method: 'post', json });
  if (answer.ok) {
    await saveMembership(paths, membership);
    rmSync(paths.joining, { force: true });
    return membership;
  }
  rmSync(paths.joining, { force: true });
  for (const folder of made) rmdirSync(folder);
  const refusal = (await answer.json().catch(() => undefined)) as Refusal | undefined;
  const message = refusal?.message ?? `The control plane answered ${answer.status}.`;
  throw new Failure(`${message.replace(/\.?$/, '.')} Nothing was changed.`, refusal?.fix ?? 'Try again in a moment.');
}

async function ask({ link, pin }: Token, path: string, options: Options): Promise<Response> {
  const retry = {
    limit: 2,
    methods: ['get', 'post'],
    statusCodes: [503],
    shouldRetry: ({ error }: { error: Error }) => (isFailure(error) ? false : undefined),
  };
  try {
    return await ky(new URL(path, link), {
      ...options,
      fetch: pinnedFetch(pin),
      retry,
      timeout: 15_000,
      throwHttpErrors: false,
    });
  } catch (error) {
    if (isFailure(error)) throw error;
    throw new Failure(
      `The control plane at ${link} cannot be reached: ${messageOf(error) || codeOf(error)}.`,
      'Check that `mesh up` runs and that this machine can reach that address. The token can still be used.',
    );
  }
}

function readJoining(paths: HostPaths): Membership | undefined {
  try {
    return readDocument<Membership>(paths.joining);
  } catch {
    return undefined;
  }
}
