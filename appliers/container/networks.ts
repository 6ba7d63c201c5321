import { digestOfBytes } from '../../resources/digest.ts';
import { type Attachment, BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import type { Machine } from '../applier.ts';
import { smallMtu } from '../profile/networks.ts';
import { run } from '../program.ts';
import { complaint, Setback } from '../setback.ts';
import { turns } from '../turns.ts';
import { freeSubnets, layoutOf, type Leases, rangesInUse, requireFree, subnetOf } from './addresses.ts';
import { containerIds, inspect } from './inspect.ts';
import { isolationOf } from './isolation.ts';
import { atLeast, label, type Runtime } from './runtime.ts';

/** Docker's spelling, then Podman's. */
interface Inspected {
  Name?: string;
  Labels?: Record<string, string> | null;
  IPAM?: { Config: { Subnet: string }[] | null };
  name?: string;
  labels?: Record<string, string>;
  subnets?: { subnet: string }[];
  options?: { isolate?: string };
}

/** A network that is down has no route, so only the runtime knows that its subnet is taken. */
const OVERLAP = /overlaps with other|is already used on the host or by another/i;

export class Networks {
  private readonly subnets = new Map<string, string>();
  private readonly holds = new Map<string, number>();
  private readonly inTurn = turns();

  constructor(
    private readonly machine: Machine,
    private readonly runtime: Runtime,
    private readonly leases: Leases,
  ) {}

  /** Makes it if need be, and gives its subnet. */
  ensure(network: Attachment): Promise<string> {
    const { name } = network;
    return this.inTurn(async () => {
      const subnet = this.subnets.get(name) ?? (await this.find(name)) ?? (await this.create(network));
      this.subnets.set(name, subnet);
      return subnet;
    });
  }

  /** After a sign that somebody removed one. */
  forget(): void {
    this.subnets.clear();
  }

  /** Keeps networks from being removed while a container is on its way to them. Gives the way to let go. */
  hold(names: string[]): () => void {
    const add = (count: number) => names.forEach((name) => this.holds.set(name, (this.holds.get(name) ?? 0) + count));
    add(1);
    return () => add(-1);
  }

  /** Removes those that are ours and that nothing uses. Docker would remove one under a stopped container. */
  async tidy(names: string[], retryIn = 2000): Promise<void> {
    for (const name of new Set(names)) {
      await this.inTurn(async () => {
        if (this.holds.get(name) || this.leases.on(name).length > 0) return;
        this.subnets.delete(name);
        if ((await this.inspect(name))?.mesh !== this.machine.mesh) return;
        const used = (await containerIds(this.runtime, [`network=${name}`])).length > 0;
        if (!used && (await run([this.runtime.name, 'network', 'rm', '--', name])).code === 0) return;
        // Somebody else's container is on it, perhaps only for a moment.
        if (retryIn < 3600_000) setTimeout(() => void this.tidy([name], retryIn * 4).catch(() => {}), retryIn).unref();
      });
    }
  }

  private async inspect(name: string): Promise<{ mesh?: string; subnet?: string; strict: boolean } | undefined> {
    const all = await inspect<Inspected>(this.runtime, 'network', [name]);
    const found = all.find((network) => (network.Name ?? network.name) === name);
    if (!found) return undefined;
    const subnets = found.IPAM?.Config?.map(({ Subnet }) => Subnet) ?? found.subnets?.map(({ subnet }) => subnet);
    return {
      mesh: (found.Labels ?? found.labels)?.[label.mesh],
      subnet: subnets?.find((one) => !one.includes(':')),
      strict: found.options?.isolate === 'strict',
    };
  }

  private async find(name: string): Promise<string | undefined> {
    const found = await this.inspect(name);
    if (!found) return undefined;
    if (found.mesh === this.machine.mesh)
      return found.strict && (await this.discardUnusable(name)) ? undefined : found.subnet;
    throw new Setback({
      state: 'refused',
      reason: 'NameTaken',
      message: `a network named ${name} is already there, and this mesh did not make it`,
      fix: `Remove it with \`${this.runtime.name} network rm ${name}\`, or use another team name.`,
      checkIn: 10_000,
    });
  }

  /** The first release asked every netavark for `strict`. Where that is rejected, no container has ever started. */
  private async discardUnusable(name: string): Promise<boolean> {
    if ((await isolationOf(this.runtime)) === 'strict') return false;
    const list = (...filters: string[]) => containerIds(this.runtime, [`network=${name}`, ...filters]);
    const [all, ours, running] = await Promise.all([
      list(),
      list(`label=${label.mesh}=${this.machine.mesh}`),
      list('status=running'),
    ]);
    if (running.length > 0 || ours.length < all.length) return false;
    // Stopped, and without the network that their shapes name, they are then made again.
    for (const id of ours) await run(['podman', 'network', 'disconnect', '--', name, id]);
    return (await run(['podman', 'network', 'rm', '--', name])).code === 0;
  }

  private async create({ name, internal, subnet: given }: Attachment): Promise<string> {
    if (this.runtime.name === 'podman' && !atLeast(this.runtime, 4, 6)) {
      const message = `Podman ${this.runtime.version} cannot keep networks apart`;
      const fix = 'Install Podman 4.6 or later, or Docker.';
      throw new Setback({ state: 'refused', reason: 'RuntimeTooOld', message, fix });
    }
    const taken = [...(await rangesInUse()), ...this.machine.reserved(), ...this.leases.outside(name)];
    const [leased] = this.leases.on(name);
    if (given) requireFree(given, taken);
    let cause = 'every private range that we use is taken by a route of this machine';
    let tries = 0;
    const traits = await this.traits();
    for (const subnet of given ? [given] : freeSubnets(name, taken, leased && subnetOf(leased))) {
      const options = [...this.options(name, subnet, !given), ...traits, ...(internal ? ['--internal'] : [])];
      const ran = await run([this.runtime.name, 'network', 'create', ...options, '--', name]);
      if (ran.code === 0) return subnet;
      cause = complaint(ran);
      if (!OVERLAP.test(ran.stderr) || ++tries === 32) break;
    }
    throw new Setback({ state: 'failed', reason: 'NetworkFailed', message: `cannot make network ${name}: ${cause}` });
  }

  /** What depends on the machine. A bridge with a larger MTU than the way out stalls large transfers. */
  private async traits(): Promise<string[]> {
    const mtu = smallMtu();
    if (this.runtime.name === 'docker') return mtu ? [`--opt=com.docker.network.driver.mtu=${mtu}`] : [];
    return [`--opt=isolate=${await isolationOf(this.runtime)}`, ...(mtu ? [`--opt=mtu=${mtu}`] : [])];
  }

  private options(name: string, subnet: string, isParted: boolean): string[] {
    const { gateway, dynamic } = layoutOf(subnet);
    // An interface's name has at most 15 characters.
    const bridge = (BRIDGE_PREFIX + digestOfBytes(name)).slice(0, 15);
    return [
      '--driver=bridge',
      `--subnet=${subnet}`,
      `--gateway=${gateway}`,
      ...(isParted ? [`--ip-range=${dynamic}`] : []),
      `--label=${label.mesh}=${this.machine.mesh}`,
      ...(this.runtime.name === 'docker'
        ? [`--opt=com.docker.network.bridge.name=${bridge}`]
        : [`--interface-name=${bridge}`]),
    ];
  }
}
