import type { MachineFacts } from './profile.ts';

/** What this release's host understands. It rises when a shape gains a key, and `shapes/keys.ts` says which. */
export const HOST_CAPABILITY = 1;

/** The first release's host sends no number. */
export function understands(facts: Pick<MachineFacts, 'capability'> | undefined, capability = 1): boolean {
  return (facts?.capability ?? 0) >= capability;
}

export function upgradeFix(node: string): string {
  return `Upgrade the host on ${node}: install this release there, and restart its mesh-host service.`;
}
