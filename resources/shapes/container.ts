import type { ShapeBase } from './shape.ts';
import type { Text } from './text.ts';

/** The host recreates a container only when a field other than those of `ShapeBase`, `health` and `auth` changes. */
export interface ContainerShape extends ShapeBase, ContainerRun {
  type: 'container';
  name: string;
  /** `<instance id>/<container>`: what it is, whichever release it belongs to. */
  role: string;
  ports?: PublishedPort[];
  health?: Health;
}

export interface ContainerRun {
  image: string;
  auth?: { registry: string; username: string; password: Text };
  command?: string[];
  entrypoint?: string[];
  env?: Record<string, Text>;
  /** The host adds `mesh.mesh`, `mesh.shape` and its own fingerprint. */
  labels?: Record<string, string>;
  /** The first is where its address is reported from. None with `hostNetwork`. */
  networks?: Attachment[];
  hostNetwork?: boolean;
  mounts?: Mount[];
  hosts?: Record<string, string>;
  user?: string;
  workingDir?: string;
  init?: boolean;
  devices?: { source: string; target: string; permissions?: string }[];
  gpus?: string;
  capAdd?: string[];
  capDrop?: string[];
  hostname?: string;
  privileged?: boolean;
  securityOpt?: string[];
  groupAdd?: string[];
  sysctls?: Record<string, string>;
  /** A number, or SOFT:HARD. */
  ulimits?: Record<string, string>;
  stopSignal?: string;
  readOnly?: boolean;
  tmpfs?: string[];
  /** Bytes. */
  shmSize?: number;
  /** Bytes. */
  memory?: number;
  cpus?: number;
  /** Milliseconds. */
  stopGracePeriod?: number;
}

/**
 * A bridge network of ours, closed to our other networks. The host makes it on a subnet that the machine does not use,
 * gives each container an address that lasts as long as its shape, and removes it after its last container.
 */
export interface Attachment {
  name: string;
  aliases?: string[];
}

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
  /** Data: the host never runs two containers of one role on it. */
  data?: boolean;
}

export interface PublishedPort {
  /** Default: every address. */
  address?: string;
  port: number;
  containerPort: number;
  protocol: 'tcp' | 'udp';
}

/** Run by the host. Times are in milliseconds. */
export type Health = ({ http: string; port: number } | { tcp: number } | { command: string[] }) & {
  interval?: number;
  timeout?: number;
  retries?: number;
  startPeriod?: number;
  /** Further ports that must accept a connection. */
  listens?: number[];
};

/** Starts the interface name of each of our bridges, so that a filter can match them all. */
export const BRIDGE_PREFIX = 'meshb';
