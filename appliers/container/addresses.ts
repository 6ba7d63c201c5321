import { readFile } from 'node:fs/promises';
import { addressToNumber, numberToAddress, overlaps, rangeOf } from '../../resources/addresses.ts';
import { BRIDGE_POOLS } from '../../resources/bridge-pools.ts';
import { digestOfBytes } from '../../resources/digest.ts';
import { Setback } from '../setback.ts';

/** A subnet is its gateway, then fixed addresses, then a last quarter that the runtime hands out itself. */
const BITS = 22;
const SIZE = 2 ** (32 - BITS);
const FIXED = SIZE * 0.75 - 2;
const RESTING = 256;

export function subnetOf(address: string): string {
  return `${numberToAddress(rangeOf(`${address}/${BITS}`).first)}/${BITS}`;
}

export function layoutOf(subnet: string): { gateway: string; dynamic: string } {
  const { first } = rangeOf(subnet);
  return { gateway: numberToAddress(first + 1), dynamic: `${numberToAddress(first + FIXED + 2)}/${BITS + 2}` };
}

/** The search starts from the name, so a network that is made again gets the subnet that it had. */
export function* freeSubnets(name: string, taken: string[], wanted?: string): Generator<string> {
  const free = (subnet: string) => !taken.some((range) => overlaps(range, subnet));
  if (wanted && free(wanted)) yield wanted;
  for (const { first, last } of BRIDGE_POOLS.map(rangeOf)) {
    for (const index of from(name, (last - first + 1) / SIZE)) {
      const subnet = `${numberToAddress(first + index * SIZE)}/${BITS}`;
      if (free(subnet)) yield subnet;
    }
  }
}

/** A bridge with such a range would cut the machine off from what it reaches there now. */
export function requireFree(subnet: string, taken: string[]): void {
  const other = taken.find((range) => overlaps(range, subnet));
  if (!other) return;
  const message = `the subnet ${subnet} overlaps ${other}, which this machine uses`;
  const fix =
    'Choose another `subnet`, or remove the network that has it. If that is its own earlier one, suspend and resume it.';
  throw new Setback({ state: 'failed', reason: 'SubnetTaken', message, fix });
}

/** The machine's routes and name servers. A VPN's two halves of the default route do not count. */
export async function rangesInUse(): Promise<string[]> {
  const read = (path: string) => readFile(path, 'utf8').catch(() => '');
  const number = (hex = '0') => Buffer.from(hex.padStart(8, '0'), 'hex').readUInt32LE();
  const routes = (await read('/proc/net/route')).trim().split('\n').slice(1);
  const ranges = routes.flatMap((line) => {
    const fields = line.split('\t');
    const bits = Math.clz32(~number(fields[7]));
    return bits < 8 ? [] : [`${numberToAddress(number(fields[1]))}/${bits}`];
  });
  return [...ranges, ...((await read('/etc/resolv.conf')).match(/(?<=^nameserver\s+)[\d.]+$/gm) ?? [])];
}

/** Which container has which fixed address. It is rebuilt from labels and memories, and so needs no file. */
export class Leases {
  private readonly held = new Map<string, { name: string; network: string }>();
  /** The last that were given up, and by whom. A proxy or a cache may still point at them. */
  private resting = new Map<string, string>();

  /** `isTaken` says which addresses are in use though nobody has a lease on them. */
  constructor(private readonly isTaken: (address: string) => boolean = () => false) {}

  /** Records what a container had, but for an address that has gone to another since. */
  claim(name: string, addresses: Record<string, string> = {}): void {
    for (const [network, address] of Object.entries(addresses)) {
      if (!this.held.has(address) && !this.of(name, network)) this.held.set(address, { name, network });
    }
  }

  /** The search starts from the name, so a container whose every trace is lost most likely gets its address again. */
  lease(name: string, network: string, subnet: string, given?: string): string {
    const had = this.of(name, network);
    if (had && !given && overlaps(had, subnet)) return had;
    if (had) this.held.delete(had);
    if (given) {
      this.held.set(given, { name, network });
      return given;
    }
    const first = addressToNumber(layoutOf(subnet).gateway) + 1;
    let address: string | undefined;
    for (const index of from(name, FIXED)) {
      const candidate = numberToAddress(first + index);
      if (this.held.has(candidate) || this.isTaken(candidate)) continue;
      const rested = (this.resting.get(candidate) ?? name) === name;
      if (rested || !address) address = candidate;
      if (rested) break;
    }
    if (!address) {
      const message = `network ${network} already has ${FIXED} containers`;
      throw new Setback({ state: 'failed', reason: 'NetworkFull', message, fix: 'Move some to another team.' });
    }
    this.held.set(address, { name, network });
    return address;
  }

  /** Gives up a container's addresses but those on the networks to `keep`, and says which networks it left. */
  release(name: string, keep: string[] = []): string[] {
    const leaving = [...this.held].filter(([, lease]) => lease.name === name && !keep.includes(lease.network));
    for (const [address] of leaving) this.held.delete(address);
    for (const [address] of leaving) this.resting.set(address, name);
    this.resting = new Map([...this.resting].slice(-RESTING));
    return leaving.map(([, { network }]) => network);
  }

  on(network: string): string[] {
    return [...this.held].filter(([, lease]) => lease.network === network).map(([address]) => address);
  }

  holderOf(address: string): string | undefined {
    return this.held.get(address)?.name;
  }

  holders(network: string): string[] {
    return [...this.held.values()].filter((lease) => lease.network === network).map(({ name }) => name);
  }

  outside(network: string): string[] {
    return [...this.held].filter(([, lease]) => lease.network !== network).map(([address]) => address);
  }

  private of(name: string, network: string): string | undefined {
    return [...this.held].find(([, lease]) => lease.name === name && lease.network === network)?.[0];
  }
}

function* from(name: string, count: number): Generator<number> {
  const start = parseInt(digestOfBytes(name).slice(0, 8), 16);
  for (let step = 0; step < count; step++) yield (start + step) % count;
}
