import type { Firewall } from './firewalls.ts';
import type { OsFamily } from './os-families.ts';
import type { ShapeType } from './shapes/shape.ts';

export type Limit = 'memory' | 'cpus' | 'cpuset' | 'pids';

/** What stays true of a machine from day to day. */
export interface MachineFacts {
  os: {
    family?: OsFamily;
    id: string;
    version?: string;
    /** This family's packages for those of the built-in modules, by Debian's name. */
    builtInPackages?: Record<string, string[]>;
    /** The services of the OS that Podman needs, and that do not run by default. */
    podmanServices?: string[];
    /** What an operator should know about this system, a sentence each. */
    notes?: string[];
  };
  serviceManager?: 'systemd' | 'openrc';
  /** As `uname -m` says it. */
  arch: string;
  /** Bytes. */
  memory: number;
  /** The shapes that this host applies. */
  shapes: ShapeType[];
  /** What its host understands: see `capability.ts`. */
  capability?: number;
  /** Set for a host under `--root`. */
  root?: string;
  runtime?: {
    name: 'docker' | 'podman';
    version: string;
    swarm?: boolean;
    /** Docker leaves its containers running when it stops. */
    liveRestore?: boolean;
    /** The limits whose cgroup controller the kernel lacks. */
    unenforced?: Limit[];
    /** The package that would bring Docker's buildx, where that is missing. */
    missingBuildx?: string;
  };
  /** Public halves. `wireguard` is base64; `tls` is a P-256 key as SPKI in PEM. See `hostPaths` for the others. */
  keys: { wireguard: string; tls: string };
}

export interface Profile extends MachineFacts {
  hostVersion: string;
  /** TCP listeners, and UDP sockets outside the ephemeral range. `ours` is what one of our shapes opened. */
  listening: { port: number; protocol: 'tcp' | 'udp'; address: string; process?: string; ours: boolean }[];
  /** Routes in use, but for the default route and those of our own bridges and tunnel. */
  networks: { range: string; interface: string }[];
  /** The machine's own DNS, as it was before we changed it. */
  dns: { upstreams: string[]; search: string[]; resolved: boolean };
  sshPorts: number[];
  /** Of the way out, where that is below 1500. */
  mtu?: number;
  /** Its own IPv4 addresses, but for loopback, our links and containers' bridges. */
  addresses?: string[];
  firewall?: Firewall;
  /** What the machine was already doing when it joined, a phrase each. Empty on a bare machine. */
  busy: string[];
  /** Absent while all is well. */
  vitals?: Vitals;
}

/** What is wrong with a machine as a whole. */
export interface Vitals {
  /** It has not answered since then. */
  runtime?: { since: number; cause: string };
  /** For each disk that has no room left, a path on it. */
  fullDisks?: string[];
}
