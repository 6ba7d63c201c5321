// The command line's one way into the host. It holds only what looks at this machine's host from outside. The host
// itself, with the appliers, is a bundle of its own.
export { type Account, accountOf, type ShapeAccount } from './account.ts';
export type { FirstNode } from './agent/main.ts';
export { callHost } from './client.ts';
export { readReceived } from './desired.ts';
export type { Prompter } from './fitness.ts';
export { type Membership, notJoined, readMembership } from './membership.ts';
export { pathsOf, requirePrivilege } from './paths.ts';
export { selfCommand } from './self.ts';

export const loadAgent = (): Promise<typeof import('./agent/main.ts')> => import('./agent/main.ts');
