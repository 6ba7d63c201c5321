import { statSync } from 'node:fs';
import { machine as architecture, totalmem } from 'node:os';
import { compare } from '../../resources/digest.ts';
import type { MachineFacts, Profile } from '../../resources/profile.ts';
import type { Machine } from '../applier.ts';
import { BUILDX_PATHS } from '../container/buildx.ts';
import { cleanEnvironment } from '../program.ts';
import { busyWith, hasFirewall } from './busy.ts';
import { ownDns } from './dns.ts';
import { activeFirewall } from './firewall.ts';
import { networksInUse, outerAddresses, smallMtu } from './networks.ts';
import { holdersOf, listeningSockets, type Socket } from './sockets.ts';
import { sshPorts } from './ssh.ts';

/** What only the system's own appliers can tell. */
export interface Probes {
  runtime(): Promise<MachineFacts['runtime']>;
  ownership(): Promise<{
    foreignContainers: string[];
    isOurs(listener: { pid?: number; port: number; protocol: 'tcp' | 'udp' }): Promise<boolean>;
  }>;
}

export type Probed = Pick<
  Profile,
  'arch' | 'memory' | 'runtime' | 'listening' | 'networks' | 'dns' | 'sshPorts' | 'mtu' | 'addresses' | 'firewall'
>;

/** A runtime whose programs have not changed is asked again this seldom. */
const RUNTIME_CACHE_TIME = 900_000;

/** Looks at the machine. Where nothing has changed since the last look, it starts no process. */
export class Prober {
  readonly #machine: Machine;
  readonly #probes: Probes;
  #listeners = new Map<string, Profile['listening'][number]>();
  /** A socket seen while its container or service was starting may have been misjudged, so it gets a second look. */
  #toRecheck = new Set<string>();
  #runtime?: { programs: string; at: number; found: Promise<MachineFacts['runtime']> };

  constructor(machine: Machine, probes: Probes) {
    [this.#machine, this.#probes] = [machine, probes];
  }

  /** The network and the runtime of a host under a root belong to the machine around it, and are left out. */
  async probe(): Promise<Probed> {
    const { root } = this.#machine;
    const [runtime, listening] = await Promise.all([this.runtime(), root ? [] : this.#listening()]);
    const networks = root ? [] : networksInUse();
    const dns = ownDns(this.#machine);
    return {
      arch: architecture(),
      memory: totalmem(),
      runtime,
      listening,
      networks,
      dns,
      sshPorts: sshPorts(root, listening),
      ...(!root && { mtu: smallMtu(), addresses: outerAddresses(), firewall: activeFirewall() }),
    };
  }

  async runtime(): Promise<MachineFacts['runtime']> {
    if (this.#machine.root) return undefined;
    const programs = runtimePrograms();
    if (this.#runtime?.programs !== programs || performance.now() - this.#runtime.at > RUNTIME_CACHE_TIME) {
      this.#runtime = {
        programs,
        at: performance.now(),
        found: this.#probes.runtime().catch(() => (this.#runtime = undefined)),
      };
    }
    return this.#runtime.found;
  }

  async busy(linkPort?: number): Promise<string[]> {
    if (this.#machine.root) return [];
    const [probed, { foreignContainers }, firewall] = await Promise.all([
      this.probe(),
      this.#probes.ownership(),
      hasFirewall(),
    ]);
    return busyWith({ ...probed, containers: foreignContainers, linkPort, firewall });
  }

  async #listening(): Promise<Profile['listening']> {
    const keyOf = ({ inode, address, port }: Socket): string => `${inode} ${address} ${port}`;
    const sockets = listeningSockets();
    const listeners = new Map(this.#listeners);
    const fresh = sockets.filter((socket) => !listeners.has(keyOf(socket)) || this.#toRecheck.has(keyOf(socket)));
    if (fresh.length > 0) {
      const holders = holdersOf(fresh.map(({ inode }) => inode));
      const ownership = await this.#probes.ownership();
      for (const socket of fresh) {
        const { port, protocol, address, inode } = socket;
        const { pid, process } = holders.get(inode) ?? {};
        const ours = await ownership.isOurs({ pid, port, protocol });
        listeners.set(keyOf(socket), { port, protocol, address, process, ours });
      }
    }
    this.#toRecheck = new Set(fresh.map(keyOf).filter((key) => !this.#listeners.has(key) && !listeners.get(key)!.ours));
    this.#listeners = new Map(sockets.map((socket) => [keyOf(socket), listeners.get(keyOf(socket))!]));
    const distinct = new Map(
      [...this.#listeners.values()].map((each) => [`${each.protocol} ${each.address} ${each.port}`, each]),
    );
    return [...distinct]
      .sort(([a, left], [b, right]) => left.port - right.port || compare(a, b))
      .map(([, listener]) => listener);
  }
}

function runtimePrograms(): string {
  const folders = [...new Set(cleanEnvironment().PATH!.split(':'))];
  const paths = folders.flatMap((folder) => ['docker', 'dockerd', 'podman'].map((name) => `${folder}/${name}`));
  return [...paths, '/run/docker.sock', ...BUILDX_PATHS].map(changedAt).join();
}

function changedAt(path: string): number | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })?.ctimeMs;
  } catch {
    return undefined;
  }
}
