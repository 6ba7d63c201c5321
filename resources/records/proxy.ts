import { defineRecord } from './record.ts';

/** The proxy on one node, under the node's name. */
export interface Proxy {
  node: string;
}

export const proxies = defineRecord<Proxy>({ name: 'proxy', rank: 8, writer: 'routes' });
