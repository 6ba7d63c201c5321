import { defineIndex } from '../sdk/stage.ts';
import { defineRecord } from '../sdk/record.ts';

/** Where a route's requests end up, under the route's key. Its `Ready` is about the whole way there. */
export interface Upstream {
  node: string;
  instance?: string;
  /** Each `address:port` that the node's proxy may be sending requests to: two during a switch. */
  dials: string[];
  /** Its route is retiring, and each proxy that answers for it has loaded that. */
  retired?: true;
}

export const upstreams = defineRecord<Upstream>({
  name: 'upstream',
  rank: 8.5,
  writer: 'routes',
  declaresShapes: true,
});

export const upstreamsByInstance = defineIndex(upstreams, ({ instance }) => (instance ? [instance] : []));
