// The commands that work on this machine and its files, and need no running control plane.
export { backup, printRecoveryKey, restore, type RestoreOptions } from './backup.ts';
export { joinMesh, leaveHere, rescueHere, runHost } from './host.ts';
export { init } from './init.ts';
export { setSecret } from './secret-set.ts';
export { validate } from './validate.ts';
export { misplaced } from './whereabouts.ts';
