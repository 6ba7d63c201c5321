import type { Reach } from '../kinds/index.ts';
import { defineIndex } from '../stage.ts';
import { defineRecord } from './record.ts';

/** One routed endpoint of one instance, or one target of a Route resource. It says nothing of health. */
export interface Route {
  /** The resource that asks for it. */
  from: { kind: 'Assignment' | 'Route'; name: string };
  /** Where the thing that answers runs. */
  node: string;
  target: { instance: string; endpoint: string } | { port: number };
  reach: Reach;
  /** The node whose proxy answers. */
  serving: string;
  internal: string;
  public?: string;
  /** Each name that it is served under, the two above included, with the node that it resolves to. Empty if refused. */
  names: { name: string; node: string; internal: boolean }[];
}

export const routes = defineRecord<Route>({ name: 'route', rank: 4, writer: 'routes' });

export const routesByInstance = defineIndex(routes, ({ target }) => ('instance' in target ? [target.instance] : []));
