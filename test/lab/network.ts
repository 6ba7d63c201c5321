// Every cable ends in a namespace of the lab's own, never in the computer's, so no packet has a way out.
import { execa } from 'execa';

/** A bridge named `lan` in `netns`, which is also the gateway, at `.1`. */
export interface Segment {
  netns: string;
  prefix: string;
  prefix6: string;
  /** Whether those on it get a default route for IPv6. */
  routes6: boolean;
}

export class Cable {
  readonly address: string;
  readonly address6: string;
  private readonly port: string;

  constructor(
    readonly netns: string,
    private readonly segment: Segment,
    private readonly number: number,
  ) {
    this.address = `${segment.prefix}.${number}`;
    this.address6 = `${segment.prefix6}::${number}`;
    this.port = `port${number}`;
  }

  /** Makes the namespace, with eth0 on the segment. The hardware address is the same every time. */
  async plug(): Promise<void> {
    const { netns, prefix, prefix6, routes6 } = this.segment;
    const hardware = `02:00:00:00:00:${this.number.toString(16).padStart(2, '0')}`;
    await execa('ip', ['netns', 'add', this.netns]);
    await ip(netns, [
      `link add ${this.port} up master lan type veth peer name eth0 address ${hardware} netns ${this.netns}`,
    ]);
    await ip(this.netns, [
      'link set lo up',
      'link set eth0 up',
      'ntable change name arp_cache dev eth0 retrans 10',
      `address add ${this.address}/24 dev eth0`,
      `address add ${this.address6}/64 dev eth0 nodad`,
      `route add default via ${prefix}.1`,
      ...(routes6 ? [`route add ::/0 via ${prefix6}::1`] : []),
    ]);
    // A new namespace inherits this from the computer.
    await sysctl(this.netns, ['net.ipv4.ip_forward=0']);
  }

  async unplug(): Promise<void> {
    await ip(this.segment.netns, [`link delete ${this.port}`]);
    await execa('ip', ['netns', 'delete', this.netns]);
  }

  async set(state: 'up' | 'down'): Promise<void> {
    await ip(this.segment.netns, [`link set ${this.port} ${state}`]);
  }
}

/** The lab's "internet", on ranges reserved for tests. Its gateway answers all else with "unreachable", at once. */
export async function makeSwitch(netns: string): Promise<Segment> {
  await execa('ip', ['netns', 'add', netns]);
  const segment = await bridge({ netns, prefix: '198.18.0', prefix6: '2001:db8:18', routes6: true });
  await sysctl(netns, ['net.ipv6.conf.all.forwarding=1', 'net.ipv4.icmp_ratemask=0', 'net.ipv6.icmp.ratelimit=0']);
  return segment;
}

/** Turns a plugged namespace into a home router: it masquerades what leaves, and drops what nobody asked for. */
export async function makeRouter(netns: string, number: number): Promise<Segment> {
  const segment = await bridge({ netns, prefix: `192.168.${number}`, prefix6: `fd00:${number}`, routes6: false });
  const input = `table ip router {
    chain leaving { type nat hook postrouting priority srcnat; oifname eth0 masquerade; }
    chain ports { type nat hook prerouting priority dstnat; }
    chain arriving { type filter hook input priority filter; iifname eth0 meta l4proto != icmp ct state new drop; }
    chain crossing { type filter hook forward priority filter; ct status dnat accept; iifname eth0 ct state new drop; }
  }`;
  await execa('nsenter', [`--net=/run/netns/${netns}`, 'nft', '-f', '-'], { input });
  return segment;
}

async function bridge(segment: Segment): Promise<Segment> {
  await ip(segment.netns, [
    'link set lo up',
    // Left alone, a bridge changes its hardware address as ports come and go.
    'link add lan address 02:00:00:00:00:01 up type bridge mcast_snooping 0',
    `address add ${segment.prefix}.1/24 dev lan`,
    `address add ${segment.prefix6}::1/64 dev lan nodad`,
  ]);
  await sysctl(segment.netns, ['net.ipv4.ip_forward=1']);
  return segment;
}

function ip(netns: string, commands: string[]) {
  return execa('ip', ['-netns', netns, '-batch', '-'], { input: `${commands.join('\n')}\n` });
}

function sysctl(netns: string, settings: string[]) {
  return execa('nsenter', [`--net=/run/netns/${netns}`, 'sysctl', '-qw', ...settings]);
}
