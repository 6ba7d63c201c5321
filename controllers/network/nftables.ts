import { isIP } from 'node:net';
import { numberToAddress, rangeOf } from '../../resources/addresses.ts';
import { CONTAINER_BRIDGES, linkNames, LOCAL_BRIDGES, TABLE } from '../../resources/network-layout.ts';
import { BRIDGE_PREFIX } from '../../resources/shapes/container.ts';
import type { Opening } from './openings.ts';

const TUNNEL = `"${linkNames.overlay}"`;
const OURS = `"${BRIDGE_PREFIX}*"`;

export interface Filter {
  openings: Opening[];
  /** Its own in the mesh's network, which no outsider may use. */
  address?: string;
  /** Without the overlay, `mesh` means the other nodes' own addresses. */
  overlay: boolean;
  hub: boolean;
  /** The range of its site. */
  lan?: string;
  /** Links that are named like a container bridge, but lead outside. */
  uplinks: string[];
}

/** Loading it replaces it in one transaction. Without a filter, it only clamps the segment size. */
export function renderTable(filter: Filter | undefined): string {
  // The kernel takes the smaller MTU of the two directions, and never raises the size.
  const clamp = [linkNames.overlay, ...CONTAINER_BRIDGES].flatMap((link) =>
    ['iifname', 'oifname'].map((side) => `tcp flags & syn == syn ${side} "${link}" tcp option maxseg size set rt mtu`),
  );
  return [
    '# Written by Meshwright.',
    `table ${TABLE}`,
    `delete table ${TABLE}`,
    `table ${TABLE} {`,
    '  set bridges { type ifname; }',
    ...chain('clamp', ['type filter hook forward priority mangle; policy accept;', ...clamp]),
    ...(filter ? filterChains(filter) : []),
    '}\n',
  ].join('\n');
}

export function renderNodeSets(addresses: string[]): string {
  const sets = [4, 6].map((version) => {
    const elements = [...new Set(addresses.filter((address) => isIP(address) === version && !address.includes('%')))];
    const listed = elements.length > 0 ? ` elements = { ${elements.join(', ')} };` : '';
    return `  set nodes${version} { type ipv${version}_addr;${listed} }\n`;
  });
  return `# Written by Meshwright.\ntable ${TABLE} {\n${sets.join('')}}\n`;
}

function filterChains(filter: Filter): string[] {
  const uplinks = filter.uplinks.filter((name) => /^[\w.-]{1,15}$/.test(name)).map((name) => `"${name}"`);
  return [
    ...(filter.overlay ? [] : ['  set nodes4 { type ipv4_addr; }', '  set nodes6 { type ipv6_addr; }']),
    ...chain('teams', [
      'type filter hook prerouting priority mangle; policy accept;',
      '# From one of our bridges to a container on another. Before DNAT, so that published ports stay within reach.',
      `iifname ${OURS} ct state new fib daddr oifname ${OURS} fib daddr . iif oif missing drop`,
    ]),
    ...chain('input', [
      'type filter hook input priority filter; policy drop;',
      'ct state established,related accept',
      'iifname "lo" accept',
      'jump from_machine',
      ...(filter.address ? [`iifname != ${TUNNEL} ip daddr ${filter.address} drop`] : []),
      'meta l4proto { icmp, igmp, ipv6-icmp } accept',
      'meta nfproto ipv4 udp sport 67 udp dport 68 accept',
      'ip6 daddr fe80::/10 udp dport 546 accept',
      '# mDNS. No router passes these on, so they come from a neighbour.',
      'ip daddr 224.0.0.251 udp dport 5353 accept',
      'ip6 daddr ff02::fb udp dport 5353 accept',
      ...admissions(filter, 'th dport'),
    ]),
    ...chain('forward', [
      'type filter hook forward priority filter; policy accept;',
      'ct state established,related accept',
      'jump from_machine',
      ...(filter.hub ? [`iifname ${TUNNEL} oifname ${TUNNEL} accept`] : []),
      `oifname ${TUNNEL} drop`,
      'jump to_containers',
      `iifname ${TUNNEL} drop`,
    ]),
    ...chain('from_machine', [
      'iifname @bridges accept',
      ...uplinks.map((name) => `iifname ${name} return`),
      ...LOCAL_BRIDGES.map((name) => `iifname "${name}" accept`),
    ]),
    ...chain('to_containers', [
      'oifname @bridges ct status dnat goto published',
      ...uplinks.map((name) => `oifname ${name} return`),
      ...CONTAINER_BRIDGES.map((name) => `oifname "${name}" goto published`),
    ]),
    ...chain('published', [...admissions(filter, 'ct status dnat ct original proto-dst'), 'drop']),
  ];
}

function admissions({ openings, overlay, lan }: Filter, port: string): string[] {
  const mesh = overlay ? [`iifname ${TUNNEL} `] : ['ip saddr @nodes4 ', 'ip6 saddr @nodes6 '];
  const site = lan ? [`ip saddr ${numberToAddress(rangeOf(lan).first)}/${rangeOf(lan).bits} `] : [];
  const sources = { public: [''], lan: [...mesh, ...site], mesh };
  return Object.entries(sources).flatMap(([reach, matches]) =>
    ['tcp', 'udp'].flatMap((protocol) => {
      const ports = openings.filter((it) => it.from === reach && it.protocol === protocol).map((it) => it.port);
      if (ports.length === 0) return [];
      return matches.map((match) => `${match}meta l4proto ${protocol} ${port} { ${ports.join(', ')} } accept`);
    }),
  );
}

function chain(name: string, rules: string[]): string[] {
  return [`  chain ${name} {`, ...rules.map((rule) => `    ${rule}`), '  }'];
}
