// Every route of the API. A client imports only types from here, so that it starts without building the schemas.
import type { z } from 'zod';
import { metaRoutes } from './routes/meta.ts';
import { diffRoutes } from './routes/diff.ts';
import { healthRoutes } from './routes/health.ts';
import { importRoutes } from './routes/imports.ts';
import { nodeRoutes } from './routes/nodes.ts';
import { programRoutes } from './routes/programs.ts';
import { purgeRoutes } from './routes/purge.ts';
import { secretRoutes } from './routes/secrets.ts';
import { statusRoutes } from './routes/status.ts';

export const contract = {
  ...metaRoutes,
  ...statusRoutes,
  ...diffRoutes,
  ...healthRoutes,
  ...importRoutes,
  ...nodeRoutes,
  ...programRoutes,
  ...purgeRoutes,
  ...secretRoutes,
};

export type Contract = typeof contract;
export type Key = keyof Contract;
export type StreamKey = { [K in Key]: Contract[K] extends { mode: 'stream' } ? K : never }[Key];
export type DuplexKey = { [K in Key]: Contract[K] extends { mode: 'duplex' } ? K : never }[Key];
export type PlainKey = Exclude<Key, StreamKey | DuplexKey>;

export type Input<K extends Key> = z.input<Contract[K]['input']>;
/** As a handler gets it: checked, and with its defaults. */
export type Checked<K extends Key> = z.output<Contract[K]['input']>;
export type Output<K extends Key> = z.output<Contract[K]['output']>;
