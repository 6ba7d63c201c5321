import type { Digest } from '../digest.ts';

export type ShapeState =
  /** Read back, and as declared. A container with a health check is also healthy. */
  | 'ready'
  /** For a shape that it needs. */
  | 'waiting'
  /** Being changed, pulled, started, or on trial. */
  | 'applying'
  /** Retried with backoff. */
  | 'failed'
  /** Could not tell, so nothing was changed. */
  | 'unknown'
  /** This host cannot or will not apply it. */
  | 'refused'
  /** It would replace what an adopted machine had, or its data is not there. */
  | 'held'
  /** Its trial failed, and the version before it was put back. */
  | 'reverted'
  | 'removed'
  /** Made by us, and neither declared nor removed. It is left as it is. */
  | 'unclaimed';

/** The reason of a directory that is held because it does not hold the data that it had. */
export const DATA_MISSING = 'DataMissing';

/** What a host says of one shape. It holds no secret, and nothing that changes while the machine does not. */
export interface ShapeReport {
  /** The digest that this is about, or the token of the removal. */
  digest: Digest;
  state: ShapeState;
  /** One CamelCase word, such as Pulling, Unhealthy, CrashLoop, Masked or NotInstalled. */
  reason?: string;
  message?: string;
  fix?: string;
  facts?: ShapeFacts;
}

export interface ShapeFacts {
  /** A container's address on its first network. */
  address?: string;
  containerId?: string;
  /** What a container runs. `pulled` says that we fetched it, and `digest` is its registry's. */
  image?: { name: string; id: string; digest?: string; pulled?: boolean };
  /** The paths of the image's volumes that no mount covers, which are kept as data all the same. */
  volumes?: string[];
  /** A container of this definition has been started, so it may have written to its data. */
  ran?: boolean;
  /** Why a container last ended by itself or had to be restarted, and when. */
  lastExit?: { at: number; how: string };
  /** Whether it has been ready at this digest, which tells a failed start from a later crash. */
  wasReady?: boolean;
  /** Failed attempts in a row. */
  failures?: number;
  /** The last lines of a failed container, service or action. */
  logs?: string[];
  /** The end of what an action last printed on stdout. */
  output?: string;
  lastRun?: { startedAt: number; finishedAt: number; exitCode: number };
  /** Of a held file: from what is there to what is declared. */
  diff?: string;
  /** Of a directory with data: its identity is written in it. */
  marked?: boolean;
  /** In a few words, what was read back: a version, a mode, a unit's state. */
  readBack?: string;
}
