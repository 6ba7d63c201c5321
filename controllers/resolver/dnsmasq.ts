import { isIP } from 'node:net';
import { nodeName } from '../../resources/names.ts';
import { LEARNED_UPSTREAMS, MAGIC_DNS, RESOLVED_STUB } from '../../resources/upstreams.ts';
import { resolverPaths } from '../../resources/network-layout.ts';
import type { Names } from '../../resources/records/node.ts';

export interface Listening {
  address: string;
  suffix: string;
  upstreams: string[];
  /** The machine's own search domains. */
  search: string[];
  /** The upstreams are the machine's own, which DHCP may change while the control plane is out of reach. */
  follows: boolean;
}

/** The same for every node. Without a name's own `local=`, AAAA is NXDOMAIN or forwarded, and musl gives up. */
export function renderNames({ suffix, nodes, routes }: Names): string {
  const lines = ["# The mesh's names, in dnsmasq's syntax. Written by Meshwright."];
  if (isDomain(suffix)) lines.push(`local=/${suffix}/`);
  for (const { name, address } of nodes) {
    const full = nodeName(name, suffix);
    if (!isDomain(full) || !isAddress(address)) continue;
    lines.push(`address=/${full}/${address}`, `local=/${full}/`, `host-record=${full},${address}`);
    lines.push(...exactly(name, address, suffix));
  }
  for (const { name, address, internal } of routes) {
    if (!internal && isDomain(name) && isAddress(address)) lines.push(...exactly(name, address, suffix));
  }
  return `${lines.join('\n')}\n`;
}

export function renderDnsmasq({ address, suffix, upstreams, search, follows }: Listening): string {
  const lines = [
    '# Written by Meshwright.',
    "# By address: with interface=, a container's query would be dropped for arriving on a bridge.",
    `listen-address=127.0.0.1,${address}`,
    'bind-dynamic',
    'no-hosts',
    follows ? `resolv-file=${LEARNED_UPSTREAMS}` : 'no-resolv',
    'dns-loop-detect',
    'cache-size=1000',
    'dns-forward-max=1000',
    `conf-file=${resolverPaths.names}`,
    ...upstreams.filter(isAddress).map((upstream) => `server=${upstream}`),
    // Clouds name their machines below .internal too.
    ...search
      .filter((domain) => isDomain(domain) && domain.endsWith(`.${suffix}`))
      .map((domain) => `server=/${domain}/#`),
    // Tailscale answers for its own domain without asking us back.
    ...search
      .filter((domain) => isDomain(domain) && domain.endsWith('.ts.net') && !upstreams.includes(RESOLVED_STUB))
      .map((domain) => `server=/${domain}/${MAGIC_DNS[0]}`),
  ];
  return `${lines.join('\n')}\n`;
}

export function isDomain(text: string): boolean {
  return text.length <= 253 && text.split('.').every((label) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(label));
}

export function isAddress(text: string): boolean {
  return isIP(text) !== 0 && /^[0-9a-f.:]+(%[\w.-]{1,15})?$/i.test(text);
}

/** This name and nothing below it: a node called `dev` must not take the whole top-level domain. */
function exactly(name: string, address: string, suffix: string): string[] {
  const ours = `.${name}`.endsWith(`.${suffix}`);
  return [`host-record=${name},${address}`, `local=/${name}/`, ...(ours ? [] : [`server=/*.${name}/#`])];
}
