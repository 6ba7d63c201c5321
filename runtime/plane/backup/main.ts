export { backup, printRecoveryKey } from './backup.ts';
export { restore, type RestoreOptions } from './restore.ts';
