import type { Condition } from '../sdk/conditions.ts';
import type { View } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** The proxy on one node, under the node's name, while `mesh-proxy` is held there. */
export interface Proxy {
  node: string;
  /** Of the config and certificates that are declared. */
  revision: string;
  ports: ProxyPort[];
  /** The ports of the last config that Caddy was seen to run. */
  bound: number[];
  /** By route key. `loaded` stays true through reloads that leave the route as it is. */
  routes: Record<string, { digest: string; loaded: boolean; refusal?: Condition }>;
}

/** A TCP port. `mesh` means over the overlay. The proxy itself turns away whoever a route's reach does not admit. */
export interface ProxyPort {
  port: number;
  from: 'machine' | 'mesh' | 'lan' | 'public';
}

export const proxies = defineRecord<Proxy>({ name: 'proxy', rank: 8, writer: 'routes', declaresShapes: true });

/** What a node's filter must open for its proxy. Read it through `view.derive`. */
export function proxyPorts(view: View, node: string): ProxyPort[] {
  return view.get(proxies, node)?.ports ?? [];
}
