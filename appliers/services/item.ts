import type { ServiceShape } from '../../resources/shapes/shape.ts';
import type { Item } from '../applier.ts';

export interface ServiceMemory {
  /** What we did to a service that a package brought, and so what removal undoes. */
  enabled?: boolean;
  /** False where it ran before we ever started it. */
  started?: boolean;
  /** The run that began under an older definition, and is owed a restart for as long as it lasts. */
  stale?: string;
  /** It has answered its health check, at some time. */
  answered?: true;
}

export type ServiceItem = Item<ServiceShape, ServiceMemory>;
