export { explain } from './explain.ts';
export { initStore, printInitialised } from './init.ts';
export { schemaFor } from './json-schema.ts';
export { runStore, type Synced } from './process.ts';
export { readSecret } from './secret-input.ts';
export { setSecret } from './secret-set.ts';
export { admitStore } from './admit.ts';
export { loadStore } from './load.ts';
