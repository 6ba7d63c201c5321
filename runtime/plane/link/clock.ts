/** Milliseconds. Less than this does no harm, and a join allows as much. */
const TOLERATED = 5 * 60_000;

/**
 * How far a host's clock is ahead of ours, from the time that its ping carries. Nothing if it is close enough, or if the
 * host does not say. What was `known` stands while it is about right, so that a clock that stays wrong costs no write.
 */
export function clockAhead(ping: Buffer | undefined, known: number | undefined): number | undefined {
  const time = String(ping);
  const ahead = /^\d{1,15}$/.test(time) ? Number(time) - Date.now() : 0;
  if (Math.abs(ahead) <= TOLERATED) return undefined;
  return known !== undefined && Math.abs(ahead - known) < TOLERATED ? known : ahead;
}
