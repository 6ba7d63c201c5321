import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../applier.ts';
import { pathOf } from '../installed.ts';
import { type Ran, run, type RunOptions } from '../program.ts';
import { together } from '../turns.ts';
import { Leases } from './addresses.ts';
import { FormerAddresses } from './former-addresses.ts';
import { Images, type Pull } from './images.ts';
import { type Container, inspectContainers, listContainers } from './inspect.ts';
import type { Life } from './life.ts';
import { Networks } from './networks.ts';
import { atLeast, findRuntime, label, noRuntime, type Runtime } from './runtime.ts';
import { Scratch } from './scratch.ts';
import { Starts } from './starts.ts';

export interface Arrival {
  id: string;
  role: string;
  /** It is not known yet whether its image is here. */
  looking?: boolean;
  pull?: Pull;
}

const fleets = new WeakMap<Machine, Promise<Fleet>>();

/** Looks for the runtime until it has found one that answers: it may be installed, started or replaced at any time. */
export async function fleetOf(machine: Machine): Promise<Fleet> {
  const known = fleets.get(machine);
  if (known && !pathOf((await known).runtime.name) && fleets.get(machine) === known) fleets.delete(machine);
  let fleet = fleets.get(machine);
  if (!fleet) {
    fleets.set(machine, (fleet = open(machine)));
    fleet.catch(() => fleets.delete(machine));
  }
  return fleet;
}

/** One machine's containers: what the applier, actions and the operator's commands share. Maps are by name. */
export class Fleet {
  readonly formerAddresses: FormerAddresses;
  readonly leases = new Leases((address) => this.formerAddresses.isTaken(address));
  readonly scratch: Scratch;
  readonly networks: Networks;
  readonly images: Images;
  readonly lives = new Map<string, Life>();
  /** The role of each of ours that may exist: it was there when this process first looked, or has been made since. */
  readonly roles = new Map<string, string | undefined>();
  /** Those that are about to start, each with the pull that it waits for. */
  readonly arriving = new Map<string, Arrival>();
  /** Those that share another's network: their shape's id, and that one's name. */
  readonly sharers = new Map<string, { id: string; of: string }>();
  readonly starts = new Starts();
  /** Added to the environment of every command that may start a container. */
  readonly env: Record<string, string> = {};
  private readonly look: (names: string[]) => Promise<Map<string, Container>>;

  constructor(
    readonly machine: Machine,
    readonly runtime: Runtime,
  ) {
    this.formerAddresses = new FormerAddresses(join(machine.stateFolder, 'former-addresses.json'));
    this.scratch = new Scratch(join(machine.stateFolder, 'container-scratch'));
    this.networks = new Networks(machine, runtime, this.leases);
    this.images = new Images(runtime, this.scratch);
    this.look = together((names) => inspectContainers(runtime, names));
    if (runtime.name === 'podman' && !atLeast(runtime, 5, 4)) {
      // These have no `--hosts-file`, and would start a container's hosts file as a copy of the machine's.
      this.env.CONTAINERS_CONF_OVERRIDE = join(machine.stateFolder, 'podman.conf');
      writeFileSync(this.env.CONTAINERS_CONF_OVERRIDE, '[containers]\nbase_hosts_file = "none"\n');
    }
  }

  run(args: string[], options: RunOptions = {}): Promise<Ran> {
    return run([this.runtime.name, ...args], { timeout: 300_000, ...options, env: { ...options.env, ...this.env } });
  }

  async inspect(name: string): Promise<Container | undefined> {
    return (await this.look([name])).get(name);
  }

  /** This mesh's, newest first. */
  async list(role?: string): Promise<Container[]> {
    const filters = [`label=${label.mesh}=${this.machine.mesh}`, ...(role ? [`label=${label.role}=${role}`] : [])];
    return (await listContainers(this.runtime, filters)).sort((a, b) => b.createdAt - a.createdAt);
  }

  owns(container: Container): boolean {
    return container.labels[label.mesh] === this.machine.mesh;
  }

  forget(name: string): void {
    this.lives.get(name)?.stopChecks();
    this.lives.delete(name);
  }
}

export function fixedAddresses(container: Container): Record<string, string> {
  return JSON.parse(container.labels[label.addresses] ?? '{}') as Record<string, string>;
}

async function open(machine: Machine): Promise<Fleet> {
  const runtime = await findRuntime();
  if (!runtime) throw noRuntime();
  const fleet = new Fleet(machine, runtime);
  for (const container of await fleet.list()) {
    if (container.labels[label.temporary]) {
      // Left by a host that died. Its action runs again, and must not meet itself.
      await fleet.run(['rm', '--force', '--volumes', container.id]);
      await fleet.networks.tidy(Object.keys(container.addresses));
    } else {
      fleet.roles.set(container.name, container.labels[label.role]);
      fleet.leases.claim(container.name, fixedAddresses(container));
    }
  }
  return fleet;
}
