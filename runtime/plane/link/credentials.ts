import { randomBytes, timingSafeEqual } from 'node:crypto';
import { digestOfBytes } from '../../../resources/digest.ts';
import { Failure } from '../../../resources/failure.ts';
import { closeCodes, type JoinRequest, type JoinResponse } from '../../../resources/link.ts';
import { markEstablished } from '../keys/established.ts';
import { addressOf, isInStore, type Link } from './context.ts';
import { limits } from '../../protocol/link/limits.ts';
import { Refused } from './refusal.ts';
import type { Token } from '../../protocol/link/token.ts';

export async function issueToken(link: Link, node: string, replace: boolean): Promise<Token> {
  const { credentials } = link.tables;
  const { tokens = [], joined } = credentials.get(node) ?? {};
  if ((joined || credentials.damaged.has(node)) && !replace) {
    const fix = `If its machine was reinstalled, re-key it: mesh token create ${node} --replace`;
    throw new Failure(`${node} has already joined.`, fix, 1);
  }
  const [secret, expires] = [randomBytes(24).toString('base64url'), Date.now() + limits.tokenLifetime];
  const open = [...tokens, { hash: digestOfBytes(secret), expires }].slice(-limits.openTokensPerNode);
  await credentials.commit(node, { tokens: open, joined });
  link.log.info('token made', { node, replace });
  return { link: addressOf(link), pin: link.key.pin, mesh: link.mesh, node, secret, expires };
}

/** Exchanges a token for the node's own secret. That ends its other tokens, and its earlier secret. */
export async function admit(link: Link, { mesh, node, token, secretHash }: JoinRequest): Promise<JoinResponse> {
  if (mesh !== link.mesh) {
    throw new Refused(403, 'ForeignMesh', 'That token is for another mesh.', 'Make one on this control plane.');
  }
  const { credentials } = link.tables;
  const { tokens = [], joined } = (isInStore(link, node) && credentials.get(node)) || {};
  const tokenHash = digestOfBytes(token);
  const open = tokens.find(({ hash }) => same(hash, tokenHash));
  const another = `Make another: mesh token create ${node}`;
  if (joined && same(joined.tokenHash, tokenHash)) {
    if (!same(joined.secretHash, secretHash)) {
      throw new Refused(
        403,
        'UsedToken',
        `That token has been used: a machine joined as ${node} with it.`,
        `${another} --replace`,
      );
    }
    await credentials.saved();
  } else if (!open) {
    const cause = 'it was never made here, another was used in its place, or its Node was deleted';
    throw new Refused(403, 'UnknownToken', `The control plane does not know that token: ${cause}.`, another);
  } else if (open.expires <= Date.now()) {
    const message = `That token expired at ${new Date(open.expires).toISOString()}: one lasts an hour.`;
    throw new Refused(403, 'ExpiredToken', message, joined ? `${another} --replace` : another);
  } else {
    await credentials.commit(node, { tokens: [], joined: { secretHash, tokenHash, at: Date.now() } });
    link.sessions.get(node)?.close(closeCodes.revoked, 'another machine has joined as this node');
    link.log.info('node joined', { node, rekeyed: joined !== undefined });
  }
  await markEstablished(link.folder);
  return { mesh, node, time: Date.now() };
}

/** The node that a request comes from. One answer fits every wrong secret, so that it gives away no name. */
export function authenticate(link: Link, authorization: string | undefined): string {
  const [, node = '', secret = ''] = /^Bearer ([a-z0-9-]{1,63})\.(\S{1,512})$/.exec(authorization ?? '') ?? [];
  const { credentials } = link.tables;
  const joined = credentials.get(node)?.joined;
  if (joined && same(joined.secretHash, digestOfBytes(secret)) && isInStore(link, node)) return node;
  if (credentials.damaged.has(node)) {
    const fix = `Restore a backup, or re-key it: mesh token create ${node} --replace`;
    throw new Refused(503, 'Unavailable', "The control plane cannot read this node's credential.", fix);
  }
  const message = 'The control plane does not accept this node: it was deleted, has left, or was re-keyed.';
  throw new Refused(401, 'Revoked', message, 'Put its Node back in the store, or join again with a new token.');
}

function same(a: string, b: string): boolean {
  return a.length === b.length && timingSafeEqual(Buffer.from(a), Buffer.from(b));
}
