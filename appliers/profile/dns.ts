import { chmodSync, existsSync, renameSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import type { Profile } from '../../resources/profile.ts';
import { LEARNED_UPSTREAMS, MAGIC_DNS, RESOLVED_STUB, withoutTailscale } from '../../resources/upstreams.ts';
import type { Machine } from '../applier.ts';
import type { Thing } from '../portable/disk.ts';
import { Originals } from '../portable/originals.ts';
import { textOf } from '../portable/plan.ts';
import { parseResolvConf, RESOLV_CONF } from '../portable/resolv-conf.ts';
import { Watcher } from '../portable/watcher.ts';
import { ourAddresses } from './networks.ts';
import { textOrNone } from './proc.ts';

/** What Tailscale found when it took resolv.conf over. */
const BEFORE_TAILSCALE = '/etc/resolv.pre-tailscale-backup.conf';

/** The machine's own DNS. Once we have replaced its resolv.conf, that is read from the original. */
export function ownDns({ root, stateFolder }: Pick<Machine, 'root' | 'stateFolder'>): Profile['dns'] {
  const original = originalOf(stateFolder);
  const path = original?.kind === 'link' ? resolve('/etc', original.target) : RESOLV_CONF;
  const read = (file: string) => parseResolvConf(textOrNone(root + file));
  const own = original && original.kind !== 'link' ? parseResolvConf(textOf(original)) : read(path);
  const resolved = own.upstreams.includes(RESOLVED_STUB);
  const { upstreams, search } = resolved ? read('/run/systemd/resolve/resolv.conf') : own;
  const behindTailscale = !resolved && upstreams.some((address) => MAGIC_DNS.includes(address));
  const hidden = behindTailscale ? read(BEFORE_TAILSCALE).upstreams.filter((address) => address !== '127.0.0.1') : [];
  const ours = ourAddresses();
  return { upstreams: [...new Set([...upstreams, ...hidden])].filter((one) => !ours.includes(one)), search, resolved };
}

/** Calls `changed` when resolv.conf is written. Gives a way to stop. */
export function watchDns(root: string, changed: () => void): () => void {
  const watcher = new Watcher();
  const stop = watcher.listen(changed);
  watcher.follow('dns', [root + RESOLV_CONF]);
  return stop;
}

/** Hands the machine's servers to our resolver at once: the way to the control plane may depend on them. */
export function shareUpstreams(root: string, { upstreams }: Profile['dns']): void {
  const path = root + LEARNED_UPSTREAMS;
  const usable = withoutTailscale(upstreams.filter((address) => isIP(address) !== 0 && address !== '127.0.0.1'));
  const text = usable.map((address) => `nameserver ${address}\n`).join('');
  if (!existsSync(path) || textOrNone(path) === text) return;
  try {
    writeFileSync(`${path}.new`, text);
    chmodSync(`${path}.new`, 0o644);
    renameSync(`${path}.new`, path);
  } catch {
    // With /run full, the declaration still brings them, and the next look tries again.
  }
}

function originalOf(stateFolder: string): Thing | undefined {
  try {
    return new Originals(stateFolder).get(RESOLV_CONF)?.thing;
  } catch {
    // The file is ours by now, and would name our own resolver as its upstream.
    return { kind: 'absent' };
  }
}
