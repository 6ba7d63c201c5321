import type { Declaration } from './declaration.ts';
import type { Profile } from './profile.ts';
import type { Report } from './records/link.ts';
import type { ShapeReport } from './shapes/report.ts';

export const LINK_PROTOCOL = 1;

export const STREAM_WINDOW = 256 * 1024;

/** The link pings this often, and either side gives a connection up after three such spans of silence. */
export const HEARTBEAT = 15_000;

/** Why the link closed a WebSocket. Only after `revoked` is there no point in dialling again soon. */
export const closeCodes = { invalid: 4400, revoked: 4401, replaced: 4409, protocol: 4426, flooding: 4429 };

/** All over TLS with the link's key pinned. But for `join`, with `Authorization: Bearer <node>.<secret>`. */
export const linkPaths = {
  /** POST a `JoinRequest`. A refusal is a 4xx with a `Refusal`, as on every path. */
  join: '/v1/join',
  /** The WebSocket. Each message is one JSON text. */
  socket: '/v1/link',
  /** GET, followed by a digest that the node's declaration refers to. */
  content: '/v1/content/',
  /** GET: a 204 proves a fresh connection. */
  ping: '/v1/ping',
};

export interface JoinRequest {
  protocol: number;
  mesh: string;
  node: string;
  /** The token's secret part. */
  token: string;
  /** SHA-256 of the node secret, which the host made and saved first. Sending the same request again is harmless. */
  secretHash: string;
}

export interface JoinResponse {
  mesh: string;
  node: string;
  /** The control plane's clock. */
  time: number;
}

export interface Refusal {
  reason: string;
  message: string;
  fix?: string;
}

export type HostMessage =
  /** First, and again after a rescue. `declared` is the `digest` that came with the declaration it has. */
  | { type: 'hello'; protocol: number; profile: Profile; report: Report; declared?: string }
  | { type: 'profile'; profile: Profile }
  /** Only what changed. `null` forgets a shape. */
  | { type: 'report'; serial: number; shapes: Record<string, ShapeReport | null>; refusal?: string }
  | Frame;

export type PlaneMessage =
  /** `link` is where to dial from now on, once it has been seen to work. */
  | { type: 'welcome'; protocol: number; time: number; link: string }
  /** Sent when its digest is not the one that the host has. */
  | { type: 'declaration'; declaration: Declaration; digest: string }
  | Frame;

/** Calls in either direction, with byte streams, over the link and over the control sockets. */
export type Frame =
  | { type: 'open'; channel: string; method: string; params: unknown }
  /** Base64. `in` flows to the callee and ends with an empty frame. */
  | { type: 'data'; channel: string; stream: 'in' | 'out' | 'err'; data: string }
  /** So many more bytes of a stream have been consumed. A sender stays at most `STREAM_WINDOW` ahead. */
  | { type: 'ack'; channel: string; stream: 'in' | 'out' | 'err'; bytes: number }
  /** To the callee, beside its input: a terminal's new size, say. */
  | { type: 'notice'; channel: string; notice: unknown }
  /** The caller has given up. */
  | { type: 'cancel'; channel: string }
  | { type: 'close'; channel: string; result?: unknown; error?: { message: string; fix?: string; exitCode?: 1 | 2 } };
