import type { Vitals } from '../../resources/profile.ts';
import type { ShapeReport } from '../../resources/shapes/report.ts';
import type { Declared, ShapeType } from '../../resources/shapes/shape.ts';
import type { LinkStatus } from './link.ts';

/** What a node has, as its own host tells it. It holds no secret. */
export interface Account {
  link?: LinkStatus;
  runtime?: string;
  vitals?: Vitals;
  shapes: ShapeAccount[];
}

export interface ShapeAccount {
  id: string;
  type: ShapeType;
  /** Of a container. */
  role?: string;
  image?: string;
  /** Of a job. */
  schedule?: string;
  /** Absent until this version has been read back. */
  report?: ShapeReport;
}

export function accountOf(shape: Declared, report?: ShapeReport): ShapeAccount {
  return {
    id: shape.id,
    type: shape.type,
    ...(shape.type === 'container' && { role: shape.role, image: shape.image }),
    ...(shape.type === 'action' && 'schedule' in shape.when && { schedule: shape.when.schedule }),
    report: report?.digest === shape.digest || report?.state === 'reverted' ? report : undefined,
  };
}
