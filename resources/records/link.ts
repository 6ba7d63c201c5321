import type { Digest } from '../digest.ts';
import type { Profile } from '../profile.ts';
import type { ShapeReport } from '../shapes/report.ts';
import type { View } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** By node, from when it first links until it has left. Heartbeats do not change it. */
export interface Presence {
  profile: Profile;
  connected: boolean;
  /** When `connected` last changed. */
  since: number;
  /** It is connected, and has answered no ping since then. */
  silentSince?: number;
  /** By how many milliseconds its clock is ahead of the control plane's, if they differ by more than a few minutes. */
  clockAhead?: number;
  /** The address that it last dialled from. */
  from: string;
}

export const profiles = defineRecord<Presence>({ name: 'profile', rank: 0, writer: 'link', live: true });

/** By node: what its host has read back. */
export interface Report {
  /** Of the declaration that it has. */
  serial: number;
  shapes: Record<string, ShapeReport>;
  /** Why it refused the last declaration as a whole. */
  refusal?: string;
  /** The `at` of the last restore before the host said this. A report that came out of the backup has another. */
  afterRestore?: number;
}

export const reports = defineRecord<Report>({ name: 'report', rank: 0, writer: 'link', live: true });

/** What an operator asked for with a command. A later request of one kind and subject replaces the earlier. */
export interface Request {
  /** The subject is a hold's id, an instance id, a secret or provision, a node, and `mesh`. */
  kind: 'confirm' | 'purge' | 'rotate' | 'leave' | 'restore';
  subject: string;
  /** Rises with each request, so that a record can remember which one it has served. */
  at: number;
  options?: Record<string, string | boolean>;
}

export const requests = defineRecord<Request>({ name: 'request', rank: 0, writer: 'link' });

export function requestKey(kind: Request['kind'], subject: string): string {
  return `${kind}.${subject}`;
}

export function requested(view: View, kind: Request['kind'], subject: string): Request | undefined {
  return view.get(requests, requestKey(kind, subject));
}

/** By node: what lets it in. Only hashes, so that reading the state lets nobody in. */
export interface Credential {
  /** Tokens that have not been used. */
  tokens: { hash: Digest; expires: number }[];
  joined?: { secretHash: Digest; tokenHash: Digest; at: number };
}

export const credentials = defineRecord<Credential>({
  name: 'credential',
  rank: 0,
  writer: 'link',
  irreplaceable: true,
});
