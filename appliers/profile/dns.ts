import { resolve } from 'node:path';
import type { Profile } from '../../resources/profile.ts';
import type { Machine } from '../applier.ts';
import type { Thing } from '../portable/disk.ts';
import { Originals } from '../portable/originals.ts';
import { textOf } from '../portable/plan.ts';
import { ourAddresses } from './networks.ts';
import { textOrNone } from './proc.ts';

const RESOLV_CONF = '/etc/resolv.conf';
const RESOLVED_STUB = '127.0.0.53';

/** The machine's own DNS. Once we have replaced its resolv.conf, that is read from the original. */
export function ownDns({ root, stateFolder }: Pick<Machine, 'root' | 'stateFolder'>): Profile['dns'] {
  const original = originalOf(stateFolder);
  const path = original?.kind === 'link' ? resolve('/etc', original.target) : RESOLV_CONF;
  const own = parse(original && original.kind !== 'link' ? textOf(original) : textOrNone(root + path));
  const resolved = own.upstreams.includes(RESOLVED_STUB);
  const { upstreams, search } = resolved ? parse(textOrNone(`${root}/run/systemd/resolve/resolv.conf`)) : own;
  const ours = ourAddresses();
  return { upstreams: upstreams.filter((address) => !ours.includes(address)), search, resolved };
}

function originalOf(stateFolder: string): Thing | undefined {
  try {
    return new Originals(stateFolder).get(RESOLV_CONF)?.thing;
  } catch {
    // The file is ours by now, and would name our own resolver as its upstream.
    return { kind: 'absent' };
  }
}

function parse(text: string): { upstreams: string[]; search: string[] } {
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
