// The operator's commands that only talk to a running control plane.
export { leave } from './leave.ts';
export { ps } from './ps.ts';
export { rescue } from './rescue.ts';
export { createToken } from './token.ts';
