// What Docker and Podman say of a container and its image, as far as an import reads it.
import type { Api } from '../../../protocol/api/client.ts';

type Words = string[] | string | null;

export interface Config {
  Image?: string;
  Env?: string[] | null;
  Cmd?: Words;
  Entrypoint?: Words;
  User?: string;
  WorkingDir?: string;
  Hostname?: string;
  Domainname?: string;
  Labels?: Record<string, string> | null;
  StopSignal?: string | number;
  /** Seconds. */
  StopTimeout?: number | null;
  Tty?: boolean;
  OpenStdin?: boolean;
  /** Times are nanoseconds. */
  Healthcheck?: { Test?: string[]; Interval?: number; Timeout?: number; StartPeriod?: number; Retries?: number } | null;
  /** Podman's. */
  CreateCommand?: string[];
  Secrets?: { Name: string }[];
}

export type Bindings = Record<string, { HostIp: string; HostPort: string }[] | null> | null;

export interface HostConfig extends Record<string, unknown> {
  AutoRemove?: boolean;
  NetworkMode?: string;
  RestartPolicy?: { Name: string; MaximumRetryCount?: number };
  PortBindings?: Bindings;
  Tmpfs?: Record<string, string> | null;
  Mounts?: {
    Target: string;
    TmpfsOptions?: { SizeBytes?: number; Mode?: number };
    VolumeOptions?: { Subpath?: string };
  }[];
  Devices?: { PathOnHost: string; PathInContainer: string; CgroupPermissions: string }[] | null;
  DeviceRequests?: { Count: number; DeviceIDs?: string[] | null }[] | null;
  Ulimits?: { Name: string; Soft: number; Hard: number }[] | null;
  LogConfig?: { Type: string; Config?: Record<string, string> | null };
  SecurityOpt?: string[] | null;
  Memory?: number;
  MemorySwap?: number;
  ShmSize?: number;
  NanoCpus?: number;
  CpuQuota?: number;
  CpuPeriod?: number;
}

export interface Inspected {
  container: {
    Id: string;
    Name: string;
    Image: string;
    Pod?: string;
    State: { Status: string; Health?: { Status: string } | null };
    Config: Config;
    HostConfig: HostConfig;
    Mounts?: {
      Type: string;
      Name?: string;
      Source: string;
      Destination: string;
      RW: boolean;
      Mode?: string;
      Propagation?: string;
      SubPath?: string;
    }[];
    NetworkSettings: { Ports?: Bindings; Networks?: Record<string, { Aliases?: string[] | null } | null> | null };
  };
  image?: { RepoTags?: string[] | null; RepoDigests?: string[] | null; Config?: Config | null };
}

/** The API passes on what the runtime says, and does not look into it. */
export async function inspect(api: Api, node: string, container: string): Promise<Inspected> {
  return (await api.call('GET /v1/nodes/{node}/containers/{container}', { node, container })) as Inspected;
}
