// A node may be hostile, and its profile ends up in other nodes' configuration, so each known field is checked for its
// form. Fields that a later host adds pass through, within the size limits.
import { isIP } from 'node:net';
import * as z from 'zod/mini';
import { firewalls } from '../../../resources/firewalls.ts';
import type { HostMessage, JoinRequest } from '../../../resources/link.ts';
import { limits } from './limits.ts';

export interface NodeCall {
  node: string;
  id: string;
  args: string[];
}

/** Each of these throws an Error that names the field at fault, and quotes nothing. */
export function parseHostMessage(text: string): HostMessage {
  return parse(hostMessage, parseJson(text)) as HostMessage;
}

export function parseJoinRequest(body: unknown): JoinRequest {
  return parse(joinRequest, body);
}

export function parseNodeCall(params: unknown): NodeCall {
  const { args = [], ...target } = parse(nodeCall, params);
  return { ...target, args };
}

const DEEPEST = 16;

export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error('it is not JSON');
  }
  if (isDeeper(value, DEEPEST)) throw new Error(`it is nested more than ${DEEPEST} deep`);
  return value;
}

function isDeeper(value: unknown, depth: number): boolean {
  if (!value || typeof value !== 'object') return false;
  return depth === 0 || Object.values(value).some((item) => isDeeper(item, depth - 1));
}

function parse<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path
    .join('.')
    .replace(/[^\w.:/-]/g, '?')
    .slice(-80);
  throw new Error(`${field || 'its form'} is not valid`);
}

const matching = (pattern: RegExp): z.ZodMiniString<string> => z.string().check(z.regex(pattern));
const line = matching(/^\P{Cc}{0,4096}$/u);
const word = matching(/^[\w.-]{1,100}$/);
const sha256 = matching(/^sha256:[0-9a-f]{64}$/);
const count = z.int().check(z.gte(0));
const port = z.int().check(z.gte(0), z.lte(65535));
const address = z.string().check(z.refine((text) => isIP(text) !== 0));
const range = z.string().check(z.refine((text) => isIP(text.replace(/\/\d{1,3}$/, '')) !== 0));
const shapeId = matching(/^[a-z]{1,32}:[^]{1,4200}$/);
const [text, maybe] = [z.string(), z.optional];

const profile = z
  .looseObject({
    os: z.looseObject({
      family: maybe(word),
      id: line,
      version: maybe(line),
      builtInPackages: maybe(z.record(line, z.array(line))),
      podmanServices: maybe(z.array(text)),
      notes: maybe(z.array(text)),
    }),
    serviceManager: maybe(word),
    arch: word,
    memory: count,
    shapes: z.array(word),
    capability: maybe(count),
    root: maybe(line),
    runtime: maybe(
      z.looseObject({
        name: z.enum(['docker', 'podman']),
        version: line,
        swarm: maybe(z.boolean()),
        unenforced: maybe(z.array(word)),
        missingBuildx: maybe(word),
      }),
    ),
    keys: z.object({
      wireguard: matching(/^[A-Za-z0-9+/]{43}=$/),
      tls: matching(/^-----BEGIN PUBLIC KEY-----\n[A-Za-z0-9+/=\n]{1,1000}-----END PUBLIC KEY-----\n?$/),
    }),
    hostVersion: line,
    listening: z.array(
      z.looseObject({ port, protocol: z.enum(['tcp', 'udp']), address: line, process: maybe(text), ours: z.boolean() }),
    ),
    networks: z.array(z.looseObject({ range, interface: line })),
    dns: z.looseObject({ upstreams: z.array(matching(/^\S{1,300}$/)), search: z.array(line), resolved: z.boolean() }),
    sshPorts: z.array(port),
    mtu: maybe(port),
    addresses: maybe(z.array(address)),
    firewall: maybe(z.enum(firewalls)),
    busy: z.array(text),
    vitals: maybe(
      z.looseObject({ runtime: maybe(z.looseObject({ since: count, cause: text })), fullDisks: maybe(z.array(text)) }),
    ),
  })
  .check(z.refine((value) => JSON.stringify(value).length <= limits.profileBytes));

const shapeReport = z.looseObject({
  digest: matching(/^[\w-]{0,100}$/),
  state: matching(/^(ready|waiting|applying|failed|unknown|refused|held|reverted|removed|unclaimed)$/),
  reason: maybe(line),
  message: maybe(text),
  fix: maybe(text),
  facts: maybe(
    z.looseObject({
      address: maybe(z.union([address, z.literal('')])),
      containerId: maybe(line),
      image: maybe(z.looseObject({ name: line, id: sha256, digest: maybe(sha256), pulled: maybe(z.boolean()) })),
      volumes: maybe(z.array(line)),
      ran: maybe(z.boolean()),
      lastExit: maybe(z.looseObject({ at: z.number(), how: line })),
      wasReady: maybe(z.boolean()),
      failures: maybe(count),
      logs: maybe(z.array(text)),
      output: maybe(text),
      lastRun: maybe(z.looseObject({ startedAt: z.number(), finishedAt: z.number(), exitCode: z.int() })),
      diff: maybe(text),
      readBack: maybe(text),
    }),
  ),
});

const report = { serial: z.int().check(z.gte(0), z.lte(2 ** 48)), refusal: maybe(z.string().check(z.maxLength(4096))) };
const frame = <T extends string>(type: T) => ({ type: z.literal(type), channel: word });
const stream = z.enum(['in', 'out', 'err']);

const hostMessage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('hello'),
    protocol: count,
    profile,
    report: z.object({ ...report, shapes: z.record(shapeId, shapeReport) }),
    declared: maybe(line),
  }),
  z.object({ type: z.literal('profile'), profile }),
  z.object({ type: z.literal('report'), ...report, shapes: z.record(shapeId, z.nullable(shapeReport)) }),
  z.object({ ...frame('open'), method: word, params: maybe(z.unknown()) }),
  z.object({ ...frame('data'), stream, data: text }),
  z.object({ ...frame('ack'), stream, bytes: count }),
  z.object({ ...frame('notice'), notice: maybe(z.unknown()) }),
  z.object(frame('cancel')),
  z.object({
    ...frame('close'),
    result: maybe(z.unknown()),
    error: maybe(z.object({ message: text, fix: maybe(text), exitCode: maybe(z.literal([1, 2])) })),
  }),
]);

const joinRequest = z.object({
  protocol: count,
  mesh: word,
  node: word,
  token: line,
  secretHash: matching(/^[0-9a-f]{64}$/),
});

const nodeCall = z.object({
  node: word,
  id: shapeId,
  args: maybe(z.array(matching(/^[^\0]{0,65536}$/)).check(z.maxLength(256))),
});
