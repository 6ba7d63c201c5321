import type { Presence } from './records/link.ts';

/** Milliseconds that a node may be out of touch before what it runs is unknown. A restart of either side takes less. */
export const GRACE = 10_000;

/** Since when a node has not answered, be its connection closed or only silent. Nothing while it answers. */
export function unansweredSince(presence: Presence | undefined): number | undefined {
  return presence?.connected === false ? presence.since : presence?.silentSince;
}

export function disconnected({ silentSince, ...presence }: Presence, now: number): Presence {
  return { ...presence, connected: false, since: silentSince ?? now };
}
