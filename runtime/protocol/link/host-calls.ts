// What the calls that a host answers take and give.

export interface Exited {
  exitCode: number;
}

export interface Rescued {
  node: string;
  /** Whether the declaration has come again. */
  declared: boolean;
  cause?: string;
  ready: number;
  shapes: number;
}

/** `container` is an id. Each step can be repeated. */
export type HandOver = { container: string } & (
  { step: 'survey' | 'retire' } | { step: 'reinstate'; successor: string; restart: string; running: boolean }
);

export interface Survey {
  runtime: 'docker' | 'podman';
  /** The volumes that a driver mounts only while a container of theirs runs. */
  mountedOnDemand: string[];
  /** The files that it has added or changed outside its mounts. */
  written: string[];
  /** Of the volumes that are mounted on demand, those that only stand for a folder of the machine. */
  bound?: Record<string, string>;
  /** The sources of its binds that are no folders. */
  files?: string[];
}

/** Each container that Compose made, by its id. */
export type Projects = { project: string; container: string }[];
