import type { ShapeBase } from './shape.ts';
import type { Text } from './text.ts';

/** The host recreates a container only when a field other than `auth` and those of `ShapeBase` and `ContainerCare` changes. */
export interface ContainerShape extends ShapeBase, ContainerRun, ContainerCare {
  type: 'container';
  name: string;
  /** `<instance id>/<container>`: what it is, whichever release it belongs to. */
  role: string;
  ports?: PublishedPort[];
  /** It is ready once it has exited 0, and is then never run again. */
  once?: true;
  /** The name of the container whose network it shares. It is made again whenever that one starts. */
  networkOf?: string;
}

/** How a container is looked after. None of it changes one that runs. */
export interface ContainerCare {
  health?: Health;
  /** The image's own check counts too, with these times in place of its own. */
  imageHealth?: HealthTimes;
  /** Default: one that was healthy and stays unhealthy is restarted. */
  restartUnhealthy?: false;
  /** What `image` means. Without it, the host takes what the name means there, and keeps to that. */
  pin?: ImagePin;
  /** By the source of a data mount, how it is filled and who owns it. Default: as the image has that path. */
  data?: Record<string, DataSetup>;
}

/** Leaves out `auth` too. */
export function withoutCare<S extends Partial<ContainerShape>>(shape: S): Omit<S, keyof ContainerCare | 'auth'> {
  const { health, imageHealth, restartUnhealthy, pin, data, auth, ...rest } = shape;
  return rest;
}

export interface ImagePin {
  /** The runtime's id for it, as `sha256:…`. It differs between architectures. */
  id: string;
  /** Its digest in its registry, which does not. */
  digest?: string;
  /** It may be in no registry. Where it cannot be had, the node's own image of that name will do. */
  optional?: true;
}

export interface DataSetup {
  owner?: string;
  noCopy?: true;
  /** A folder of the machine whose content it starts with. */
  seed?: string;
}

/** Each goes to the runtime as it is. Sizes are in bytes. */
export interface ContainerOptions {
  dns?: string[];
  dnsSearch?: string[];
  dnsOptions?: string[];
  domainname?: string;
  macAddress?: string;
  pidsLimit?: number;
  memorySwap?: number;
  memoryReservation?: number;
  memorySwappiness?: number;
  cpuShares?: number;
  cpuset?: string;
  oomScoreAdj?: number;
  oomKillDisable?: boolean;
  tty?: boolean;
  stdinOpen?: boolean;
  pid?: string;
  ipc?: string;
  uts?: string;
  cgroup?: string;
  userns?: string;
  runtime?: string;
  platform?: string;
  deviceCgroupRules?: string[];
  logging?: { driver?: string; options?: Record<string, string> };
}

/** A container that an action makes for itself. */
export interface TemporaryRun extends ContainerRun, Pick<ContainerCare, 'pin' | 'data'> {
  /** The role whose image volumes it mounts, and whose data it sets up as that role's container would. */
  dataOf?: string;
}

export interface ContainerRun extends ContainerOptions {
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
  /** An address, or `host-gateway` for the machine. */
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
  /** It has no way out. */
  internal?: true;
  /** In place of those that the host would choose. */
  subnet?: string;
  address?: string;
}

export interface Mount {
  source: string;
  target: string;
  readOnly?: boolean;
  /** Data: the host never runs two containers of one role on it. */
  data?: boolean;
  selinux?: 'z' | 'Z';
  propagation?: string;
  /** A source that is missing is made, as a folder. */
  createHostPath?: boolean;
}

export interface PublishedPort {
  /** Default: every address. */
  address?: string;
  port: number;
  containerPort: number;
  protocol: 'tcp' | 'udp';
}

/** In milliseconds. */
export interface HealthTimes {
  interval?: number;
  timeout?: number;
  retries?: number;
  startPeriod?: number;
}

/** Run by the host. */
export type Health = ({ http: string; port: number } | { tcp: number } | { command: string[] }) &
  HealthTimes & {
    /** Further ports that must accept a connection. */
    listens?: number[];
  };

/** Starts the interface name of each of our bridges, so that a filter can match them all. */
export const BRIDGE_PREFIX = 'meshb';

/** A label: two containers of its role never run at once. */
export const SINGLETON = 'mesh.singleton';
