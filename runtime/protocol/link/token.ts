import { createHash } from 'node:crypto';
import { Failure } from '../../../resources/failure.ts';

/** All that a machine needs in order to join. */
export interface Token {
  /** `https://host:port` */
  link: string;
  /** SHA-256 of the link's public key as SPKI, in base64: the form that curl's `--pinnedpubkey sha256//` takes. */
  pin: string;
  mesh: string;
  node: string;
  /** In base64url. */
  secret: string;
  /** Milliseconds, by the control plane's clock. Only the control plane judges it. */
  expires: number;
}

const PREFIX = 'mesh1_';
const CHECKSUM = 4;

/** Each field after a byte that gives its length, and then a checksum. */
export function encodeToken({ link, pin, mesh, node, secret, expires }: Token): string {
  const time = Buffer.alloc(6);
  time.writeUIntBE(expires, 0, time.length);
  const texts = [link.replace(/^https:\/\//, ''), mesh, node].map((text) => Buffer.from(text));
  const fields = [...texts, Buffer.from(pin, 'base64'), Buffer.from(secret, 'base64url'), time];
  if (fields.some(({ length }) => length > 255))
    throw new Failure(`${link} is too long for a token.`, 'Use a shorter name.');
  const body = Buffer.concat(fields.flatMap((field) => [Buffer.of(field.length), field]));
  return PREFIX + Buffer.concat([body, checksum(body)]).toString('base64url');
}

/** White space, as a terminal's wrapping adds it, is ignored. No failure quotes the token. */
export function decodeToken(pasted: string): Token {
  const text = pasted.replace(/\s/g, '');
  const again = 'Copy all that `mesh token create NODE` printed, or make another.';
  if (!/^mesh\d+_/.test(text)) throw new Failure(`That is not a join token: one starts with ${PREFIX}.`, again);
  if (!text.startsWith(PREFIX)) {
    throw new Failure(
      'That token is from a later release of Meshwright.',
      'Install the release that the control plane runs.',
    );
  }
  const bytes = Buffer.from(text.slice(PREFIX.length), 'base64url');
  const body = bytes.subarray(0, -CHECKSUM);
  const fields: Buffer[] = [];
  for (let at = 0; at < body.length; at += 1 + body.readUInt8(at)) {
    fields.push(body.subarray(at + 1, at + 1 + body.readUInt8(at)));
  }
  const [link, mesh, node, pin, secret, time] = fields;
  const intact = PREFIX + bytes.toString('base64url') === text && checksum(body).equals(bytes.subarray(-CHECKSUM));
  if (!intact || !link || !mesh || !node || !pin || !secret || time?.length !== 6) {
    throw new Failure('That token is mistyped or cut short: its checksum does not match.', again);
  }
  return {
    link: `https://${link.toString()}`,
    pin: pin.toString('base64'),
    mesh: mesh.toString(),
    node: node.toString(),
    secret: secret.toString('base64url'),
    expires: time.readUIntBE(0, time.length),
  };
}

function checksum(body: Buffer): Buffer {
  return createHash('sha256').update(body).digest().subarray(0, CHECKSUM);
}
