import type { Thing } from './disk.ts';

export const RESOLV_CONF = '/etc/resolv.conf';

export function parseResolvConf(text: string): { upstreams: string[]; search: string[] } {
  const lines = text.split('\n').map((line) =>
    line
      .replace(/[#;].*/, '')
      .trim()
      .split(/\s+/),
  );
  const upstreams = lines.flatMap(([word, address]) => (word === 'nameserver' && address ? [address] : []));
  const search = lines.findLast(([word]) => word === 'search' || word === 'domain')?.slice(1) ?? [];
  return { upstreams: [...new Set(upstreams)], search: search.filter((domain) => domain !== '.') };
}

/**
 * Whether DHCP or a VPN has put newer settings in place of ours. They are then what the machine would have without us.
 * A file without servers, as is written while a link is down, says nothing, and one that starts with ours is a copy.
 */
export function isNewerOriginal(path: string, found: Thing): boolean {
  if (path !== RESOLV_CONF) return false;
  if (found.kind !== 'file') return found.kind === 'link';
  const [first = '127.0.0.1'] = parseResolvConf(found.bytes.toString()).upstreams;
  return first !== '127.0.0.1';
}
