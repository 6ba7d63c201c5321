import type { z } from 'zod';

/** Each may do all that those before it may. */
export const roles = ['viewer', 'operator', 'admin'] as const;
export type Role = (typeof roles)[number];

/** `{name}` in a path stands for that field of the input. A GET has the other fields in its query, a POST in its body. */
export type RouteKey = `${'GET' | 'POST' | 'PUT' | 'DELETE'} /v1/${string}`;

export interface Route {
  /** The least role that may call it. */
  role: Role;
  summary: string;
  input: z.ZodObject;
  /** Of the answer, or of each line of a stream. */
  output: z.ZodType;
  /** `stream`: the answer is lines of JSON. `duplex`: the connection is upgraded, and carries a call with its streams. */
  mode?: 'stream' | 'duplex';
}

export function defineRoutes<const Routes extends Record<RouteKey, Route>>(
  routes: Routes & Record<Exclude<keyof Routes, RouteKey>, never>,
): Routes {
  return routes;
}

export function partsOf(key: string): { method: string; path: string; parameters: string[] } {
  const [method = '', path = ''] = key.split(' ');
  return { method, path, parameters: [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name!) };
}

/** The `Upgrade` of a duplex route. */
export const FRAMES = 'mesh-frames';
/** The one method of an upgraded connection. Its parameters are the route's input. */
export const DUPLEX_METHOD = 'call';
