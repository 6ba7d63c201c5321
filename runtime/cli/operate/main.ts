export { exec, type ExecOptions } from './exec.ts';
export { logs, type LogsOptions } from './logs.ts';
export { purge, type PurgeOptions } from './purge.ts';
export { call, type CallOptions, run } from './run.ts';
export { getSecret, rotateSecret } from './secrets.ts';
