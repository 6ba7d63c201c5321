import type { Reach } from '../kinds/index.ts';
import { defineIndex } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/**
 * One routed endpoint of one instance, or one target of a Route resource: see `routeKey`. It says nothing of health,
 * which is in the `upstream` record of the same key.
 */
export interface Route {
  /** The resource that asks for it. */
  from: { kind: 'Assignment' | 'Route'; name: string };
  /** Where the thing that answers runs. Empty, as are `serving` and `internal`, for a Route that leads nowhere. */
  node: string;
  target: { instance: string; endpoint: string } | { port: number };
  reach: Reach;
  /** The node whose proxy answers. */
  serving: string;
  internal: string;
  public?: string;
  /** Each name that it is served under, the two above included. Empty if refused. */
  names: RouteName[];
  /** How each other node that answers for one of the names reaches the proxy on `node`. */
  hops: Hop[];
  /** The records that the operator must publish. `value` is absent where the node has no endpoint. */
  dns: { name: string; node: string; type: 'A' | 'AAAA' | 'CNAME'; value?: string }[];
  /** For the names that are not internal. Default: ACME. */
  certificate?: { secret: string; sealed: string; expires: number };
  /** The path of the health check on the target's port, if its container has one. */
  healthPath?: string;
  /** Its instance is moving away. Where another shares its names, it gets no more requests. */
  retiring?: true;
  /** Why no proxy serves it. Its names are written all the same. */
  unserved?: string;
}

export interface RouteName {
  name: string;
  /** The node that it resolves to, and whose proxy answers. */
  node: string;
  internal: boolean;
}

export interface Hop {
  from: string;
  over: 'overlay' | 'endpoint' | 'site';
  address: string;
  port: number;
}

export const routes = defineRecord<Route>({ name: 'route', rank: 4, writer: 'routes' });

export const routesByInstance = defineIndex(routes, ({ target }) => ('instance' in target ? [target.instance] : []));
export const routesByName = defineIndex(routes, ({ names }) => names.map(({ name }) => name));
/** The routes that a node's proxy has a part in. */
export const routesByProxy = defineIndex(routes, (route) => (isServed(route) ? proxiesOf(route) : []));

/** `<assignment>.<node>.<endpoint>`, `<Route>.<node>`, or a bare `<Route>` while that leads nowhere. */
export function routeKey(name: string, node?: string, endpoint?: string): string {
  return [name, node, endpoint].filter((part) => part !== undefined).join('.');
}

export function isServed(route: Route): boolean {
  return route.names.length > 0 && route.unserved === undefined;
}

/** In the order in which a request passes them. */
export function proxiesOf(route: Route): string[] {
  return [...new Set([...route.hops.map(({ from }) => from), route.node])];
}

/** Equal for the instances of one assignment, which share their names and the load. */
export function poolOf({ from, target }: Pick<Route, 'from' | 'target'>): string {
  return from.kind === 'Assignment' && 'endpoint' in target ? `${from.name}/${target.endpoint}` : from.name;
}
